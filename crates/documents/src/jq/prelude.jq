# Passing each number through `.` lets the time limit see a long range.
def range($from; $to; $by): unchecked_range($from; $to; $by) | .;
def fromjson: check_nesting | unchecked_fromjson;
