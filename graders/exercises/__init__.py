"""Course content. Module `tpN` lists its declarations in `EXERCISES`; `tpN_mistakes` serves it."""
