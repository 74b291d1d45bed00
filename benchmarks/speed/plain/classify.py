"""What `relattice classify` is timed against: the same backbone, and the nearest class mean.

python classify.py BACKBONE SIZE, in a folder with labelled/ and new/
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

BATCH = 16
MEAN, DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
model, size = AutoModel.from_pretrained(sys.argv[1]), (int(sys.argv[2]),) * 2


@torch.no_grad()
def features(paths: list[Path]) -> torch.Tensor:
    pictures = torch.tensor(np.stack([Image.open(p).convert("RGB").resize(size) for p in paths]))
    batches = ((pictures / 255 - MEAN) / DEVIATION).movedim(-1, 1).split(BATCH)
    return torch.cat([model(batch).last_hidden_state[:, 0] for batch in batches])


classes, new = sorted(Path("labelled").iterdir()), sorted(Path("new").rglob("*.jpg"))
means = torch.stack([features(list(folder.iterdir())).mean(0) for folder in classes])
labels = torch.cdist(features(new), means).argmin(1)
rows = [f"{path},{classes[label].name}\n" for path, label in zip(new, labels, strict=True)]
Path("plain.csv").write_text("".join(rows), "utf-8")
