#!/usr/bin/env bash
# Fetch the fonts of pipelines/corpus/fonts.tsv into a folder. Needs Debian's apt-get and npm; installs nothing.
set -euo pipefail
table=$(realpath "$(dirname "$0")/../pipelines/corpus/fonts.tsv")
mkdir -p "${1:-corpus}"
cd "${1:-corpus}"
tail -n +2 "$table" | cut -f6 | sort -u | while IFS=: read -r registry package; do
  folder=$(basename "$package")
  [ -d "$folder" ] && continue
  if [ "$registry" = apt ]; then
    apt-get download "$package"
    dpkg -x "$package"_*.deb "$folder"
    rm "$package"_*.deb
  else
    archive=$(npm pack --silent "$package")
    mkdir "$folder"
    tar -xzf "$archive" -C "$folder" --strip-components=1
    rm "$archive"
  fi
done
