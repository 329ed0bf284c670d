"""A small random SigLIP, a hub on loopback that has it, and ways to compare encoders."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import ml_dtypes
import numpy as np
import sentencepiece
from PIL import Image
from safetensors.numpy import save_file

TEXTS = [
    "A dog on a beach.",
    "un chat noir",
    "长城的日落",
    "IMG_2041",
    "rusty bicycle, leaning on a wall " * 20,
]
_TEXT, _PICTURE, _MLP = 24, 40, 56  # widths


def squares(space, photos):
    return [
        Image.open(path).convert("RGB").resize((space.side, space.side), space.resample) for path in photos
    ]


def vectors(encoder, photos, texts):
    pictures = [encoder.encode_picture(square) for square in squares(encoder.space, photos)]
    return np.array(pictures), np.array([encoder.encode_text(text) for text in texts])


def write_checkpoint(folder, seed=0):
    """It has another shape than the default model, bfloat16 shards, and the first family's tokenizer."""
    folder.mkdir()
    with (folder / "spiece.model").open("wb") as file:
        marks = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=map(str.lower, TEXTS), model_writer=file, vocab_size=36, minloglevel=2, **marks
        )
    tower = {"num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": _MLP}
    text = {
        "hidden_size": _TEXT,
        "projection_size": _PICTURE,
        "vocab_size": 40,
        "max_position_embeddings": 16,
    }
    config = {
        "model_type": "siglip",
        "text_config": tower | text | {"bos_token_id": None, "eos_token_id": 1},
        "vision_config": tower | {"hidden_size": _PICTURE, "image_size": 44, "patch_size": 14},
    }
    preprocessing = {"size": {"height": 44, "width": 44}, "image_mean": [0.4, 0.5, 0.6]}
    random, shapes, homes = np.random.default_rng(seed), list(_shapes().items()), {}
    for number in (1, 2):
        weights = {
            name: (0.2 * random.normal(size=shape) + ("norm" in name)).astype(ml_dtypes.bfloat16)
            for name, shape in shapes[number - 1 :: 2]
        }
        save_file(weights, shard := folder / f"model-0000{number}-of-00002.safetensors", {"format": "pt"})
        homes |= dict.fromkeys(weights, shard.name)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": homes}))
    return folder


def _shapes():
    affine = {
        "text_model.final_layer_norm": [_TEXT],
        "text_model.head": [_PICTURE, _TEXT],
        "vision_model.embeddings.patch_embedding": [_PICTURE, 3, 14, 14],
        "vision_model.post_layernorm": [_PICTURE],
        "vision_model.head.attention.out_proj": [_PICTURE, _PICTURE],
        "vision_model.head.layernorm": [_PICTURE],
        "vision_model.head.mlp.fc1": [_MLP, _PICTURE],
        "vision_model.head.mlp.fc2": [_PICTURE, _MLP],
    }
    for tower, width in (("text", _TEXT), ("vision", _PICTURE)):
        parts = {f"self_attn.{part}_proj": [width, width] for part in ("q", "k", "v", "out")}
        parts |= {"layer_norm1": [width], "layer_norm2": [width]}
        parts |= {"mlp.fc1": [_MLP, width], "mlp.fc2": [width, _MLP]}
        affine |= {f"{tower}_model.encoder.layers.{n}.{part}": parts[part] for n in (0, 1) for part in parts}
    return {
        "logit_scale": [1],
        "logit_bias": [1],
        "text_model.embeddings.token_embedding.weight": [40, _TEXT],
        "text_model.embeddings.position_embedding.weight": [16, _TEXT],
        "vision_model.embeddings.position_embedding.weight": [9, _PICTURE],
        "vision_model.head.probe": [1, 1, _PICTURE],
        "vision_model.head.attention.in_proj_weight": [3 * _PICTURE, _PICTURE],
        "vision_model.head.attention.in_proj_bias": [3 * _PICTURE],
        **{f"{name}.weight": shape for name, shape in affine.items()},
        **{f"{name}.bias": shape[:1] for name, shape in affine.items()},
    }


class Hub(ThreadingHTTPServer):
    """It has these files under any model's name. With `stalls`, it stops short of that file's end."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.requests = files, []
        self.stalls, self.released = None, threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.path, self.headers["User-Agent"]))
        ids = {name: hashlib.sha1(content).hexdigest() for name, content in hub.files.items()}
        tree = [
            {"type": "file", "path": name, "size": len(hub.files[name]), "oid": ids[name]} for name in ids
        ]
        about = {"id": "some/model", "sha": "a" * 40, "siblings": [{"rfilename": name} for name in ids]}
        body = hub.files.get(name) or json.dumps(tree if "/tree/" in self.path else about).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", ids.get(name))
        self.send_header("X-Repo-Commit", about["sha"])
        self.end_headers()
        if self.command == "GET" and name == hub.stalls:
            self.wfile.write(body[:-1000])
            hub.released.wait()
        elif self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
