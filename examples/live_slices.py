"""Feeds a scan in view by view, as a detector would, and refreshes three slices as it goes.

python examples/live_slices.py scan.h5 slices.png
"""

import sys
import time

import matplotlib.pyplot as plt
import numpy as np

import strata

REFRESHES = 10


def main(path: str, picture: str) -> None:
    scan = strata.load_scan(path)
    live = strata.LiveBackProjector(scan.projections.shape, filter="ramp", **scan.geometry)

    side = max(live.volume_shape)
    x, y, z = live.voxel_size * np.eye(3)
    planes = {"z = 0": (x, y), "y = 0": (x, z), "oblique": (y, (x + z) / np.sqrt(2))}
    figure, panels = plt.subplots(1, 3, figsize=(12, 4.4), layout="constrained")

    views = len(scan.projections)
    for number, view in enumerate(scan.projections):
        live.upload(number, view)
        if (number + 1) * REFRESHES // views == number * REFRESHES // views:
            continue
        start = time.perf_counter()
        images = [live.slice(live.origin, across, down, (side, side)) for across, down in planes.values()]
        print(f"{number + 1} of {views} views: three slices in {1e3 * (time.perf_counter() - start):.1f} ms")
        low, high = np.percentile(images, (0.2, 99.8))
        for panel, title, image in zip(panels, planes, images, strict=True):
            panel.clear()
            panel.imshow(image, cmap="gray", origin="lower", vmin=low, vmax=high)
            panel.set_title(title)
        figure.savefig(picture)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
