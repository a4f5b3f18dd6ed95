# What jq has and jaq's libraries lack.
def cell(escape):
  if type == "string" then escape
  elif . == null then ""
  elif iterables // false then error("a row cannot hold \(type)s")
  else tostring end;
def swap($from; $to): split($from) | join($to);
def @csv: map(cell("\"" + swap("\""; "\"\"") + "\"")) | join(",");
def @tsv: map(cell(swap("\\"; "\\\\") | swap("\t"; "\\t") | swap("\n"; "\\n") | swap("\r"; "\\r"))) | join("\t");
def IN(values): any(values == .; .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
