"""Small PDF files and scans whose content is known."""

import hashlib
import io
import random
import textwrap

import numpy as np
import pypdfium2
from PIL import Image

WIDTH, HEIGHT = 595, 842
FONTS = {
    "plain": "Times-Roman",
    "bold": "Times-Bold",
    "italic": "Times-Italic",
    "fixed": "Courier",
}
WORDS = [
    "the",
    "river",
    "rose",
    "over",
    "the",
    "lower",
    "field",
    "and",
    "we",
    "measured",
    "the",
    "water",
    "each",
    "morning",
    "while",
    "farmers",
    "moved",
    "their",
    "cattle",
    "to",
    "higher",
    "ground",
    "before",
    "the",
    "spring",
    "rain",
    "came",
    "back",
    "from",
    "western",
    "hills",
]
_PADDING = bytes.fromhex("28BF4E5E4E758A4164004E56FFFA01082E2E00B6D0683E802F0CA9FE6453697A")


def prose(seed, sentences=5):
    draw = random.Random(seed)
    return " ".join(
        " ".join(draw.choices(WORDS, k=draw.randint(8, 14))).capitalize() + "."
        for _ in range(sentences)
    )


class Page:
    """Things set one under another from `y`, in points from the top, between two margins."""

    def __init__(self, rotate=0):
        self.commands, self.pictures, self.rotate = [], [], rotate
        self.notes = ""
        self.left, self.right, self.y = 70, WIDTH - 70, 90

    def write(self, x, y, text, size=11, font="plain", mode=0):
        escaped = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
        self.commands.append(
            f"BT {mode} Tr /{font} {size} Tf {x:g} {HEIGHT - y:g} Td ({escaped}) Tj ET"
        )
        return self

    def text(self, text, size=11, font="plain", after=10):
        for line in textwrap.wrap(text, int((self.right - self.left) / size / 0.43)):
            self.y += round(1.25 * size)
            self.write(self.left, self.y, line, size, font)
        self.y += after
        return self

    def heading(self, text):
        self.y += 12
        return self.text(text, 14, "bold", 6)

    def rule(self):
        self.commands.append(f"{self.left} {HEIGHT - self.y} m {self.right} {HEIGHT - self.y} l S")
        return self

    def table(self, rows, ruled=True):
        self.y += 4
        for number, row in enumerate(rows):
            if ruled and number < 2:
                self.rule()
            for at, cell in enumerate(row):
                x = self.left + 4 + at * (self.right - self.left) // len(row)
                self.write(x, self.y + 13, cell, 10, "plain" if number else "bold")
            self.y += 18
        if ruled:
            self.rule()
        self.y += 14
        return self

    def picture(self, image, width, height):
        """Returns its box, in fractions of the page."""
        top, self.y = self.y, self.y + height + 6
        self.commands.append(
            f"q {width} 0 0 {height} {self.left} {HEIGHT - top - height} cm "
            f"/picture{len(self.pictures)} Do Q"
        )
        self.pictures.append(image)
        return self.left / WIDTH, top / HEIGHT, (self.left + width) / WIDTH, (top + height) / HEIGHT

    def furniture(self, head, number):
        return self.write(70, 50, head, 9, "italic").write(295, 800, str(number), 10)


RAINFALL = [
    ("Station", "March", "April", "May"),
    ("Millbrook", "61", "48", "39"),
    ("Eastgate", "74", "52", "44"),
    ("Northfield", "58", "67", "31"),
    ("Lowmead", "83", "71", "56"),
]


def report():
    """Two pages: a title page with a list, and one with a table under a heading about results."""
    first = Page().write(295, 800, "1", 10).text("Spring Floods in the Valley", 22, "bold", 16)
    first.heading("1 Introduction").text(prose(1)).text(prose(2))
    for item in "Read the gauges at dawn", "Walk along the eastern bank", "Write down every breach":
        first.text(f"\x95 {item}", after=2)
    first.heading("2 Method").text(prose(3))
    second = Page().furniture("Spring floods in the valley", 2)
    second.text(prose(4)).heading("3 Results").text(prose(5, 3))
    second.text("Table 1: Rainfall in millimetres.", 10, after=2).table(RAINFALL).text(prose(6))
    return [first, second]


def scan(page, dpi=150):
    with pypdfium2.PdfDocument(pdf([page])) as file:
        return Image.fromarray(np.array(file[0].render(dpi / 72).to_numpy()[:, :, 2::-1]))


def scanned(image):
    """A page that holds only this picture."""
    page = Page()
    page.left = page.y = 0
    page.picture(image, WIDTH, HEIGHT)
    return page


def pdf(pages, password=None):
    """The file's bytes. A password encrypts it with the standard handler's second revision."""
    fonts = " ".join(
        f"/{name} <</Type/Font/Subtype/Type1/BaseFont/{base}/Encoding/WinAnsiEncoding>>"
        for name, base in FONTS.items()
    )
    objects = [("/Type/Catalog/Pages 2 0 R", None), None]
    kids = []
    for page in pages:
        pictures = ""
        for at, image in enumerate(page.pictures):
            image.convert("RGB").save(data := io.BytesIO(), "JPEG", quality=90)
            about = f"/Subtype/Image/Width {image.width}/Height {image.height}/Filter/DCTDecode"
            objects.append((about + "/ColorSpace/DeviceRGB/BitsPerComponent 8", data.getvalue()))
            pictures += f"/picture{at} {len(objects)} 0 R"
        objects.append(("", "\n".join(page.commands).encode("latin-1")))
        about = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {WIDTH} {HEIGHT}]/Rotate {page.rotate}"
        about += f"/Resources<</Font<<{fonts}>>/XObject<<{pictures}>>>>"
        about += f"/Annots[{page.notes}]" * bool(page.notes)
        objects.append((f"{about}/Contents {len(objects)} 0 R", None))
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"/Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]", None
    key, trailer = _locked(password) if password else (None, "")
    file, table = b"%PDF-1.4\n%\xe2\xe3\n", "0000000000 65535 f \n"
    for number, (about, stream) in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        if stream is None:
            file += f"{number} 0 obj\n<<{about}>>\nendobj\n".encode()
            continue
        if key:
            stream = _rc4(hashlib.md5(key + number.to_bytes(5, "little")).digest()[:10], stream)
        file += f"{number} 0 obj\n<<{about}/Length {len(stream)}>>\nstream\n".encode()
        file += stream + b"\nendstream\nendobj\n"
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\n"
    return file + f"{end}startxref\n{len(file)}\n%%EOF\n".encode()


def _locked(password):
    padded = (password.encode("latin-1") + _PADDING)[:32]
    owner = _rc4(hashlib.md5(padded).digest()[:5], padded)
    key = hashlib.md5(padded + owner + (-4).to_bytes(4, "little", signed=True) + b"id").digest()[:5]
    about = f"/Filter/Standard/V 1/R 2/P -4/O<{owner.hex()}>/U<{_rc4(key, _PADDING).hex()}>"
    return key, f"/Encrypt<<{about}>>/ID[(id)(id)]"


def _rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    out, j = bytearray(), 0
    for count, byte in enumerate(data, 1):
        i = count % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(out)
