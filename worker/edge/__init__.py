"""`minesafety edge`: watching one camera and its zone beside the camera. It imports neither torch nor Django."""
