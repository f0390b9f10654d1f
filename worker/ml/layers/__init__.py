"""Building blocks for networks. Every sequence is (batch, time, features)."""
