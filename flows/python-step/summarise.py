"""Reads a table on standard input, and writes its summary on standard output."""

import csv
import json
import sys

sacks: list[int] = [int(row["sacks"]) for row in csv.DictReader(sys.stdin)]
json.dump({"file": sys.argv[1], "days": len(sacks), "sacks": sum(sacks)}, sys.stdout)
