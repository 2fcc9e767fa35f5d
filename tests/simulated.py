"""Filled templates, written pages and photographs of them, with the truth known. The pages benchmark uses them too."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from glyphforge.imaging.sheet_format import HEIGHT, WIDTH

BLACK, BLUE, PENCIL, RED = (20, 20, 25), (40, 60, 170), (125, 125, 130), (205, 50, 45)


def stamp(page, ink, left, top, side, colour=BLACK):
    """Ink takes light from what is under it."""
    left, top, side = round(left), round(top), round(side)
    cover = cv2.resize(ink, (side, side), interpolation=cv2.INTER_AREA)[..., None] / 255
    under = page[top : top + side, left : left + side]
    under[:] = under * (1 - cover[: under.shape[0], : under.shape[1]] * (1 - np.array(colour) / 255))


def filled(printed, grid, inks, colour=BLACK, size=0.95, shift=(0, 0)):
    """A rendered template with `inks` in its boxes; None leaves one empty. Size and shift are shares of a box."""
    page = np.array(printed)
    scale = printed.width / (210 if printed.height > 1.35 * printed.width else 215.9)
    corner = (np.array(printed.size) / scale - (WIDTH, HEIGHT)) / 2
    for cell, ink in enumerate(inks):
        if ink is not None:
            left, top = (corner + grid.box(cell).corners[0] + grid.side * ((1 - size) / 2 + np.array(shift))) * scale
            stamp(page, ink, left, top, grid.side * size * scale, colour)
    return Image.fromarray(page)


@dataclass(frozen=True)
class Camera:
    tilt: float = 20  # degrees away from facing the page
    turn: float = 0  # degrees about the lens
    curl: float = 0.02  # how high the paper lifts, as a share of its length
    shadow: float = 0.45  # the light that it takes away
    blur: float = 0.0005  # as a share of the picture's length
    quality: int = 70
    length: int = 2400  # pixels


def photographed(page, camera, seed=0):
    random = np.random.default_rng(seed)
    width, height = (camera.length * 3 // 4, camera.length)[:: -1 if round(camera.turn / 90) % 2 else 1]
    shrink = min(1, camera.length / max(page.size))
    paper = cv2.resize(np.asarray(page), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    places = _seen_places(paper.shape[1::-1], (width, height), camera, random)
    photo = cv2.remap(paper, places, None, cv2.INTER_LINEAR, borderValue=(120, 90, 60))
    y, x = np.mgrid[-1:1:96j, -1:1:96j]
    slope = random.uniform(0, 2 * np.pi)
    edge = (x * np.cos(slope) + y * np.sin(slope) + random.uniform(-0.4, 0.4)) * 25
    light = cv2.resize(
        ((1 - camera.shadow / (1 + np.exp(edge))) * (0.92 - 0.08 * (x**2 + y**2))).astype("f4"), (width, height)
    )
    light = cv2.merge([light, light * 0.97, light * 0.9])
    photo = cv2.GaussianBlur(cv2.multiply(photo, light, dtype=cv2.CV_8U), None, camera.blur * camera.length)
    noise = 3 * random.standard_normal((height, width), np.float32)
    file = io.BytesIO()
    Image.fromarray(cv2.add(photo, cv2.merge([noise] * 3), dtype=cv2.CV_8U)).save(file, "JPEG", quality=camera.quality)
    return Image.open(file).convert("RGB")


def _seen_places(paper, picture, camera, random):
    """For each pixel, where its ray meets the curled paper."""
    axis, bend, phase = random.uniform(0, 2 * np.pi, 3)
    tilt = cv2.Rodrigues(np.radians(camera.tilt) * np.array([np.cos(axis), np.sin(axis), 0]))[0]
    rotation = tilt @ cv2.Rodrigues(np.radians([0, 0, camera.turn]))[0]
    across, down = (np.arange(-0.5 + 1 / 256, 0.5, 1 / 128) * side / max(picture) for side in picture)
    rays = np.stack([*np.meshgrid(across, down), np.full((128, 128), 1.1)], -1) @ rotation
    eye, lift = np.array([0, 0, -1.5]) @ rotation, 0
    for _ in range(4):
        hit = eye + rays * ((lift - eye[2]) / rays[..., 2])[..., None]
        lift = camera.curl / 2 * np.sin(6 * (hit[..., 0] * np.cos(bend) + hit[..., 1] * np.sin(bend)) + phase)
    return cv2.resize((hit[..., :2] * max(paper) + np.array(paper) / 2).astype(np.float32), picture)


def identity(ink):
    """A unit vector by which glyphs are told apart. Unlike `agreement`, a speck does not throw it."""
    moments = cv2.moments(ink)
    x, y, across, down = (moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu02"))
    zoom = 28 / np.sqrt([across, down])
    framed = cv2.warpAffine(ink, np.column_stack([np.diag(zoom), 64 - zoom * (x, y)]), (128, 128))
    vector = cv2.GaussianBlur(framed.astype(np.float32), None, 3)[::4, ::4].ravel()
    return (vector - vector.mean()) / (vector.std() * 32)


def agreement(cut, truth):
    """The correlation of two inks, each cropped to its bounds: near 1 only for the same glyph, whole and alone."""
    pair = []
    for ink in cut, truth:
        left, top, width, height = cv2.boundingRect((ink > 100).view(np.uint8))
        small = cv2.resize(ink[top : top + height, left : left + width], (32, 32), interpolation=cv2.INTER_AREA)
        pair.append(cv2.GaussianBlur(np.pad(small, 2).astype(np.float32), None, 1).ravel())
    return np.corrcoef(pair)[0, 1]


@dataclass(frozen=True)
class Style:
    layout: str = "columns"
    side: int = 96  # pixels to a glyph's frame
    pitch: float = 0.98  # frames from one character to the next
    leading: float = 1.25  # and from one line to the next
    unsteady: float = 0.04  # the spread of size and place
    rules: str = ""  # lines, grid, dashed or red
    seals: int = 0
    stone: bool = False  # a rubbing
    colour: tuple = BLACK


def written_page(lines, style, seed=0):
    """`lines` holds each line's inks."""
    random, side = np.random.default_rng(seed), style.side
    along, across = round(style.pitch * side), round(style.leading * side)
    length, breadth = max(map(len, lines)) * along + 2 * side, len(lines) * across + 2 * side

    def at(line, place):
        forward, aside = side + place * along, side + line * across
        return np.array([breadth - aside, forward] if style.layout == "columns" else [forward, aside])

    page = np.full((*(length, breadth)[:: 1 if style.layout == "columns" else -1], 3), (238, 230, 212), np.uint8)
    for line, place in np.ndindex(len(lines), max(map(len, lines))):
        _rule_cell(page, [at(line + a, place + b) for a, b in ((0, 0), (0, 1), (1, 1), (1, 0))], style)
    for _ in range(style.seals):
        seal = np.pad(255 - lines[0][random.integers(len(lines[0]))], 9)
        stamp(page, seal, *random.uniform(0, np.array(page.shape[1::-1]) - 1.4 * side), 1.4 * side, RED)
    for line, inks in enumerate(lines):
        for place, ink in enumerate(inks):
            size = side * random.normal(1, style.unsteady)
            corner = at(line + 0.5, place + 0.5) + side * random.normal(0, style.unsteady, 2) * 0.7 - size / 2
            stamp(page, ink, *corner, size, style.colour)
    return Image.fromarray(_as_rubbing(page, side, random) if style.stone else page)


def _rule_cell(page, corners, style):
    middles = [(corners[index] + corners[index - 1]) / 2 for index in range(4)]
    sides = [(corners[index], corners[index + 1 - 4]) for index in range(0, 4, 2 if style.rules == "lines" else 1)]
    star = [(points[index], points[index + 2]) for points in (corners, middles) for index in (0, 1)]
    colour, width = RED if style.rules == "red" else (70, 70, 70), max(1, style.side // 60)
    for index, ends in enumerate({"": [], "lines": sides}.get(style.rules, sides + star)):
        stops = np.linspace(*ends, 17).round().astype(np.int32)
        dashes = [stops[:-1].reshape(8, 2, 2), [stops[[0, -1]]]][style.rules != "dashed" or index < 4]
        cv2.polylines(page, list(dashes), False, colour, width, cv2.LINE_AA)


def _as_rubbing(page, side, random):
    grain = cv2.GaussianBlur(random.standard_normal(page.shape[:2], np.float32), None, side / 90)
    pits = (grain / grain.std() - 2.1).clip(0, 1) * 190
    return (np.maximum(255 - page[..., 0], pits)[..., None] * (1, 0.9, 0.7)).astype(np.uint8)
