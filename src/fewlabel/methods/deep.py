"""What the deep methods share: one small network, one training loop, and one way to disturb a row."""

import copy
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from sklearn.utils import Tags

from fewlabel import params
from fewlabel.arrays import Seed
from fewlabel.errors import UserError
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.blend import Shaper
from fewlabel.methods.member import Member
from fewlabel.methods.network import Network
from fewlabel.methods.task import Task

if TYPE_CHECKING:
    from torch import Tensor, nn

_HIDDEN = (64, 64)  # units in each layer
_LABELLED_BATCH, _UNLABELLED_BATCH = 32, 224  # one to seven, as in FixMatch
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 0.1
_SHAPE_ROWS = 5000  # that are enough to learn the columns' ranks


class Step(NamedTuple):
    """What a method's loss on unlabelled rows can use."""

    student: nn.Module  # the network that is being trained
    teacher: nn.Module  # the moving average of its weights, which predicts in the end
    rows: Tensor
    noise: Noise
    progress: float  # from 0 to 1


class Noise:
    """Disturbs rows as VIME and SCARF do: a cell takes the value that its column has in a random row."""

    def __init__(self, rows: Tensor, corruption: float, jitter: float, random: np.random.Generator) -> None:
        self.rows, self.corruption, self.jitter, self.random = rows, corruption, jitter, random

    def __call__(self, batch: Tensor, strength: float = 1.0) -> Tensor:
        """Replace some cells, and move all of them a little."""
        n_rows, n_columns = self.rows.shape
        # Whole cells, rounded down as in SCARF: of two or three columns, one would be too much to lose.
        share = int(self.corruption * n_columns) / n_columns
        is_replaced = self.random.random(batch.shape, np.float32) < strength * share
        cells = self.random.integers(n_rows, size=batch.shape) * n_columns + np.arange(n_columns)
        moves = strength * self.jitter * self.random.standard_normal(batch.shape, np.float32)
        replaced = self.rows.take(batch.new_tensor(cells, dtype=int))
        return replaced.where(batch.new_tensor(is_replaced, dtype=bool), batch) + batch.new_tensor(moves)


class DeepMethod(SelfLabelled):
    """A subclass writes `_unlabelled_loss`."""

    steps: int
    corruption: float
    jitter: float
    ema_decay: float
    gpu: bool
    random_state: Seed
    weak: ClassVar[float] = 1.0  # the strength with which the labelled rows are disturbed

    def _unlabelled_loss(self, step: Step) -> Tensor:
        raise NotImplementedError

    def check_parameters(self) -> None:
        super().check_parameters()
        params.whole("steps", self.steps, 1)
        params.one_of("gpu", self.gpu, True, False)
        for name in ("corruption", "jitter", "ema_decay"):
            params.between(name, getattr(self, name), 0, 1)

    def _learn(self, task: Task) -> list[Member]:
        import torch

        if self.gpu and not torch.cuda.is_available():
            raise UserError("method.gpu=true, but torch finds no CUDA device.")
        # All chance comes from the task, so torch's own seed is left alone, and a GPU gets the same draws.
        random, device = task.random, "cuda" if self.gpu else "cpu"
        student = _new_network([task.n_features, *_HIDDEN, task.n_classes], random).to(device)
        teacher = copy.deepcopy(student).requires_grad_(False)
        real = np.flatnonzero(~task.synthetic)
        shaper = Shaper().fit(task.X[random.permutation(real)[:_SHAPE_ROWS]])
        rows = torch.tensor(shaper.transform(task.X), dtype=torch.float32, device=device)
        labelled, labels = rows[task.labelled.rows], torch.tensor(task.labelled.labels, device=device)
        noise = Noise(rows[real], self.corruption, self.jitter, random)
        optimiser = torch.optim.AdamW(student.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, self.steps)
        with torch.enable_grad():
            for number in range(self.steps):
                chosen = random.integers(len(labels), size=_LABELLED_BATCH)
                loss = torch.nn.functional.cross_entropy(student(noise(labelled[chosen], self.weak)), labels[chosen])
                if len(task.unlabelled):
                    batch = rows[random.choice(task.unlabelled, _UNLABELLED_BATCH)]
                    loss = loss + self._unlabelled_loss(Step(student, teacher, batch, noise, number / self.steps))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                decay = min(self.ema_decay, number / (number + 1))  # early on, a plain mean
                for average, weight in zip(teacher.parameters(), student.parameters()):
                    average.lerp_(weight.detach(), 1 - decay)
        weights = [torch.vstack([layer.weight.T, layer.bias]).cpu().double().numpy() for layer in teacher[::2]]
        return [Member(Network(shaper, weights), np.arange(task.n_classes), task.n_classes)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _new_network(sizes: list[int], random: np.random.Generator) -> nn.Sequential:
    import torch

    layers = []
    for n_inputs, n_outputs in pairwise(sizes):
        layer = torch.nn.utils.skip_init(torch.nn.Linear, n_inputs, n_outputs)
        for part in (layer.weight, layer.bias):
            part.data = torch.tensor(random.uniform(-1, 1, part.shape) / np.sqrt(n_inputs), dtype=torch.float32)
        layers += [layer, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])
