"""What can be done with temporal values.

Python's own `datetime` stops at microseconds and the year 9999; Cypher has nanoseconds and the years
±999,999,999. So values are plain integers, and every operation takes an instant apart into a `Moment`
(day, time of day, zone; each may be absent), works on that, and puts the result together again.
"""
