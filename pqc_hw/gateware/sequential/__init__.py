"""The smallest form of the core, for radix 1: one instruction and one coefficient at a time."""
