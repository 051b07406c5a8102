"""Values at the edges of each type, as Cypher expressions that may use the variables of `BOUND`."""

BOUND = "MATCH p = (n:Doc {rank: 1})-[r]->() "

NUMBERS = [
    *("0", "-1", "3", "2147483648", "9223372036854775807", "-9223372036854775808"),
    *("0.5", "-0.0", "1e308", "-1e308", "5e-324", "0.0 / 0.0", "1.0 / 0.0", "-1.0 / 0.0"),
]
STRINGS = [
    *("''", "' '", "'a'", r"'\u0000'", r"'\ud800'", r"'\ud83d\ude00'", "'`'", "'٣²'", "'ß İ'", "'{0} %s'"),
    *("'1e999999999'", "reduce(s = '9', i IN range(1, 13) | s + s)", "'../..'"),
    *("'words'", "'near'", "'notes'", "'Doc'", "'rank'", "'day'", "'Europe/Oslo'", "elementId(n)"),
    *("'+999999999-12-31T23:59:59.999999999-18:00'", "'P9223372036854775807Y'"),
]
OTHERS = [
    *("null", "true", "n", "r", "p"),
    *("date('+999999999-12-31')", "datetime('-999999999-01-01T00:00+18:00')", "time('23:59-18:00')"),
    *("datetime('9999-12-31T23:00[Europe/Oslo]')", "localdatetime('0000-01-01T00:00')", "localtime('00:00')"),
    *("duration({seconds: 9223372036854775807})", "duration({months: -9999999999, nanoseconds: 1})"),
    *("point({x: 1e308, y: -1e308})", "point({latitude: 90, longitude: 180, height: 1e308})"),
]
LISTS = [
    *("[]", "[null]", "[[]]", "['']", "['Doc', 'rank']", "[1, 'a', null]", "[n]", "[n, n, r]", "[{}]"),
    *("[0, 0, 0]", "[1e308, 1e308, 1e308]", "[0.0 / 0.0, 1, 1]", "[5e-324, 0, 0]", "[1, 2, 3]"),
]
MAPS = ["{}", "{a: null}", "{a: {b: [n]}}", "{rank: 1}", "properties(n)"]
ALL = [*NUMBERS, *STRINGS, *OTHERS, *LISTS, *MAPS]

# The keys that some function or procedure looks for in a map.
_KEYS = """year month day week dayOfWeek quarter dayOfQuarter ordinalDay hour minute second millisecond
    nanosecond timezone date time datetime epochSeconds epochMillis years months days hours seconds
    nanoseconds x y z latitude longitude height srid crs skip limit analyzer sample maxRels includeLabels
    labels excludes properties mergeRels query candidates address embedder tenant_property roles_property"""
KEYS = _KEYS.split()
