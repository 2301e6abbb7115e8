"""Writes the do-it-yourself stack's ONNX files into a folder: full precision, with attention fused."""

import shutil
import sys
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModel

SENTENCES, PICTURES = "Xenova/all-MiniLM-L6-v2", "google/siglip2-base-patch16-224"


class Pooled(torch.nn.Module):
    def __init__(self, tower: torch.nn.Module) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.tower(x).pooler_output


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    fused = optimize_model(hf_hub_download(SENTENCES, "onnx/model.onnx"), num_heads=12, hidden_size=384)
    fused.save_model_to_file(str(folder / "sentences.onnx"))
    shutil.copyfile(hf_hub_download(SENTENCES, "tokenizer.json"), folder / "sentences.json")
    model = AutoModel.from_pretrained(PICTURES).eval()
    for name, tower, example in (
        ("captions", model.text_model, torch.ones(1, 64, dtype=torch.long)),
        ("pictures", model.vision_model, torch.ones(1, 3, 224, 224)),
    ):
        torch.onnx.export(Pooled(tower).eval(), (example,), folder / f"{name}.onnx", opset_version=23)
    shutil.copyfile(hf_hub_download(PICTURES, "tokenizer.model"), folder / "captions.model")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
