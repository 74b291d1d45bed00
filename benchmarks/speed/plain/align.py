"""What `relattice align` is timed against: OpenCV's SIFT and RANSAC, as its tutorial has them.

python align.py SOURCE... TARGET
"""

import sys

import cv2
import numpy as np

LOWE_RATIO, RANSAC_PIXELS = 0.8, 2.0
# Few points, so that matching them stays quick on large pictures.
sift = cv2.SIFT_create(nfeatures=500)

*sources, target = sys.argv[1:]
fixed = cv2.imread(target)
fixed_points, fixed_descriptors = sift.detectAndCompute(fixed, None)
for source in sources:
    moving = cv2.imread(source)
    points, descriptors = sift.detectAndCompute(moving, None)
    nearest = cv2.BFMatcher().knnMatch(descriptors, fixed_descriptors, k=2)
    matches = [best for best, second in nearest if best.distance < LOWE_RATIO * second.distance]
    pairs = np.float32([(points[m.queryIdx].pt, fixed_points[m.trainIdx].pt) for m in matches])
    homography, _ = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, RANSAC_PIXELS)
    cv2.imwrite(f"moved-{source}", cv2.warpPerspective(moving, homography, fixed.shape[1::-1]))
