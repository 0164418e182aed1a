"""From an LMS's archive to `submitted/`: who is who, and whose file is whose."""
