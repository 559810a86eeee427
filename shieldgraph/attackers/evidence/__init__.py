"""Simple attackers that each read one kind of evidence, for `learned` to weigh beside the panel."""
