"""Each message between host and guest starts with its length."""

import struct

HEADER = struct.Struct("!I")
