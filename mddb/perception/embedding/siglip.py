"""SigLIP: pictures and texts as unit vectors of one space. Each tower loads on first use."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mddb.perception.networks import hub
from mddb.perception.networks.editions import SIGLIP, SIGLIP_RECIPE
from mddb.perception.networks.runtime import Network

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from mddb.model.steps import Pixels

Vector = NDArray[np.float32]

_SIDE = 224
_TOKENS = 64
_END = 1


class Siglip:
    """The two towers."""

    def picture(self, pixels: Pixels) -> Vector:
        from PIL import Image

        square = Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        return self._pictures(pixels=np.asarray(square)[None])[0].ravel()

    def text(self, text: str) -> Vector:
        """The vector of a text, of which the model reads about fifty words."""
        tokens = self._vocabulary[self._tokenizer.encode(text).ids]
        return self._texts(tokens=tokens.astype(np.float32)[None])[0].ravel()

    def concept(self, text: str) -> Vector:
        """The vector of what a text names. Worded also as a caption, it depends less on wording."""
        both = self.text(text) + self.text(f"a photo of {text}")
        return np.asarray(both / np.linalg.norm(both), np.float32)

    @cached_property
    def _folder(self) -> Path:
        return hub.converted(SIGLIP, SIGLIP_RECIPE, _convert)

    @cached_property
    def _pictures(self) -> Network:
        return Network(self._folder / "pictures.onnx")

    @cached_property
    def _texts(self) -> Network:
        return Network(self._folder / "texts.onnx")

    @cached_property
    def _vocabulary(self) -> NDArray[np.float16]:
        table: NDArray[np.float16] = np.load(self._folder / "vocabulary.npy", mmap_mode="r")
        return table

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self._folder / "tokenizer.json"))


def _convert(source: Path, target: Path) -> None:
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    from mddb.perception.embedding.siglip_network import picture_tower, text_tower

    tensors = load_file(source / "model.safetensors")
    (target / "pictures.onnx").write_bytes(picture_tower(tensors))
    (target / "texts.onnx").write_bytes(text_tower(tensors))
    table = tensors["text_model.embeddings.token_embedding.weight"]
    np.save(target / "vocabulary.npy", table.astype(np.float16))
    # The model reads its answer at the last of exactly 64 tokens.
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.enable_padding(length=_TOKENS, pad_id=_END, pad_token="</s>")
    tokenizer.save(str(target / "tokenizer.json"), pretty=False)
