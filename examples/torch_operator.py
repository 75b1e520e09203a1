"""The matched pair as a differentiable PyTorch operator, and a reconstruction by gradient descent through it.

python examples/torch_operator.py
"""

from typing import Any

import numpy as np
import torch

import strata


class Project(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """A x, or its transpose. Each is the other's gradient, and tensors stay on their device."""

    @staticmethod
    def forward(context: Any, array: torch.Tensor, projector: strata.Projector, transposes: bool) -> Any:
        context.other_way = (projector, not transposes)
        return projector.back(array) if transposes else projector.forward(array)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> Any:
        return Project.apply(gradients[0], *context.other_way), None, None


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    angles = np.arange(0, 360, 6)
    projector = strata.Projector((len(angles), 24, 32), angles=angles, sod=90, sdd=180, projector="matched")

    truth = torch.zeros(projector.volume_shape, device=device)
    truth[6:18, 8:20, 10:26] = 0.1
    measured = projector.forward(truth)

    volume = torch.zeros_like(truth, requires_grad=True)
    optimiser = torch.optim.Adam([volume], lr=0.01)
    for _ in range(150):
        optimiser.zero_grad()
        (Project.apply(volume, projector, False) - measured).square().sum().backward()
        optimiser.step()
    print(f"Relative error on {device}: {(volume.detach() - truth).norm() / truth.norm():.3f}")


if __name__ == "__main__":
    main()
