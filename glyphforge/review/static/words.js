// Every word on the page, in English and in Chinese.

const WORDS = {
  otherLanguage: ["中文", "English"],
  tally: ["$1 glyphs, $2 doubtful", "$1 个字形，$2 个存疑"],
  undo: ["Undo", "撤销"],
  redo: ["Redo", "重做"],
  keys: ["Shortcuts", "快捷键"],
  rebuild: ["Rebuild", "重新构建"],
  download: ["Download", "下载"],
  current: ["The font is up to date", "字体已是最新"],
  stale: ["Changes await a rebuild", "有改动尚未构建"],
  noFont: ["No font is built yet", "尚未构建字体"],
  rebuilding: ["Rebuilding…", "正在构建…"],
  rebuilt: ["The font is rebuilt.", "字体已重新构建。"],
  staleDownload: ["Rebuild first: these lack your latest changes.", "这些文件不含最新改动，请先重新构建。"],
  busy: [
    "Another command is working on this style. You can make changes again when it has finished.",
    "另一条命令正在处理这套字体，结束后即可继续修改。",
  ],
  offline: [
    "The server has stopped. Your choices are saved. Run glyphforge review again.",
    "服务已停止，之前的修改均已保存。请重新运行 glyphforge review。",
  ],
  staleGlyphs: [
    "The generated glyphs are unfinished or from an earlier model. Rebuild draws them, which can take a while.",
    "生成的字形尚未完成，或来自之前的模型。重新构建时会重画，可能需要一些时间。",
  ],

  typeHere: ["Type any text", "输入任意文字"],
  across: ["Across", "横排"],
  down: ["Down", "竖排"],
  size: ["Size", "字号"],

  glyphs: ["Glyphs", "字形"],
  samples: ["Samples", "样本"],
  search: ["Find 永 or U+6C38", "查找 永 或 U+6C38"],
  nothing: ["Nothing matches.", "没有符合条件的字。"],
  all: ["All", "全部"],
  doubtful: ["Doubtful", "存疑"],
  generated: ["Generated", "生成"],
  sample: ["Written", "手写"],
  font: ["From the font", "原字体"],
  edited: ["Chosen", "已选定"],
  several: ["Several writings", "多种写法"],
  unused: ["Left out", "未采用"],
  decided: ["Decided", "已处理"],

  suspect: ["A stroke may be wrong", "笔画可能有误"],
  wrong: ["Looks like another character", "像是别的字"],
  blotted: ["Blotted", "有墨团"],
  variant: ["Has other strokes", "笔画与参照不同"],
  borrowed: ["Borrowed from another font", "借自其他字体"],
  lacking: ["Not in the font", "字体中没有此字"],
  used: ["In use", "使用中"],
  kept: ["Kept", "已保留"],
  excluded: ["Excluded", "已排除"],
  relabelled: ["Relabelled", "已改标"],
  source: ["Source", "参照"],

  brush: ["Brush", "画笔"],
  eraser: ["Eraser", "橡皮"],
  width: ["Width", "粗细"],
  accept: ["Accept", "采用"],
  upload: ["Upload", "上传"],
  revert: ["Revert", "还原"],
  candidates: ["Candidates", "候选"],
  draw: ["Draw six", "生成六个"],
  earlier: ["Earlier edits", "之前的修改"],
  restore: ["Bring this back", "恢复此版本"],
  keep: ["Keep", "保留"],
  exclude: ["Exclude", "排除"],
  reset: ["Reset", "重置"],
  relabel: ["Relabel", "改标"],
  reallyIs: ["The character that it really is", "实际是哪个字"],
  writings: ["Writings: pick the default", "写法：选一个作为默认"],
  editWins: ["Your edit stays in the font until you revert it.", "还原之前，字体仍使用你修改的字形。"],

  helpMove: ["Move in the grid", "在网格中移动"],
  helpAccept: ["Accept, and go to the next", "采用并转到下一个"],
  helpDraw: ["Draw candidates; pick one", "生成候选；选用其一"],
  helpPaint: ["Brush, eraser, their width", "画笔、橡皮、粗细"],
  helpUpload: ["Upload a picture (or drop or paste one)", "上传图片（也可拖入或粘贴）"],
  helpRevert: ["Revert a glyph; reset a sample", "还原字形；重置样本"],
  helpSample: ["Keep, exclude or relabel a sample", "保留、排除、改标样本"],
  helpSwitch: ["Switch between glyphs and samples", "切换字形与样本"],
  helpType: ["Type text, search, back to the grid", "输入文字、搜索、回到网格"],
  helpUndo: ["Undo, redo", "撤销、重做"],
};

let isChinese = (localStorage.language ?? navigator.language).startsWith("zh");

export function word(name, ...values) {
  return (WORDS[name]?.[Number(isChinese)] ?? name).replace(/\$(\d)/g, (_, number) => values[number - 1]);
}

export function switchLanguage() {
  isChinese = !isChinese;
  localStorage.language = isChinese ? "zh" : "en";
}

export function translatePage() {
  document.documentElement.lang = isChinese ? "zh-Hans" : "en";
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = word(node.dataset.word);
  for (const node of document.querySelectorAll("[data-hint]")) node.ariaLabel = node.placeholder = word(node.dataset.hint);
}
