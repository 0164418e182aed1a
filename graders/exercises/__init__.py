"""Course content. Module `tpN` lists its declarations in `EXERCISES`."""
