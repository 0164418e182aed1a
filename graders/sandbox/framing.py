"""Each message between host and guest starts with its length.

A reply is JSON. The bytes of its tables follow it, after a zero byte, in the order in which
`{"bytes": LENGTH}` stands for them.
"""

import struct

HEADER = struct.Struct("!I")
