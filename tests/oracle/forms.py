"""The forms of well-typed expressions, none of which fails on any row.

A line holds one form, or several parted by `;`. A line that starts with `...` continues the last.

    <int>          an expression of that type; <T> is the type asked for, <U> another, chosen once
    <x> <y>        new names;  <bool x:int> is an expression that may use <x> as an integer
    <node!>        a variable; the form is left out where there is none of that type
    <small>        one of WORDS

An `instant` is a datetime that is not null. A `bag` is a list of integers in no defined order.
A `route` is one of several shortest paths.
"""

import re


def split_forms(text):
    lines = re.sub(r"\n +\.\.\. ", " ", text).splitlines()
    return [form.strip() for line in lines for form in line.split(";") if form.strip()]


WORDS = {
    "small": split_forms("0; 1; 1; 2; 3"),
    "nonzero": split_forms("1; 2; 3; -2; 5"),
    "compare": split_forms("=; =; <>; <; <=; >; >="),
    "matches": split_forms("STARTS WITH; ENDS WITH; CONTAINS"),
    "quantifier": split_forms("all; any; none; single"),
    "not": ["", "NOT "],
    "key": split_forms("i; j; f; s; b; l; d; m; missing"),
    "label": split_forms("A; B; C"),
    "labels": split_forms("A; B; C") * 8
    + split_forms("A&B; A|B; B|C; !A; %; A&!B; (A|B)&!C; !(A&C); !Missing") * 2
    + split_forms("!%; Missing"),
    "types": split_forms("R; R; R; S; S; T; R|S; S|T; !R; %; !T&!S; R|Missing") * 2 + ["R&S"],
    "regex": split_forms(r"'a.*'; '(?i)b.*'; '.*b.?'; '[a-c]+'; ''; '\\d'; '\\s.*'; '\\p{L}{1,2}'; 'a|ab'"),
    "zone": split_forms(
        "'Z'; '+01:00'; '-09:30'; 'Europe/Berlin'; 'America/New_York'; 'Australia/Lord_Howe'"
    ),
    "dateunit": split_forms("millennium; century; decade; year; weekYear; quarter; month; week; day"),
    "timeunit": split_forms("day; hour; minute; second; millisecond; microsecond"),
    "datepart": split_forms("year; quarter; month; week; weekYear; day; ordinalDay; dayOfWeek; dayOfQuarter"),
    "timepart": split_forms("hour; minute; second; millisecond; microsecond; nanosecond"),
    "durationpart": split_forms("""
        years; quarters; months; weeks; days; hours; minutes; seconds; milliseconds; quartersOfYear
        monthsOfQuarter; monthsOfYear; daysOfWeek; minutesOfHour; secondsOfMinute; nanosecondsOfSecond"""),
    "temporal": split_forms("date; time; localtime; datetime; localdatetime"),
    "field": split_forms("""
        month; day; week; dayOfWeek; quarter; dayOfQuarter; ordinalDay; hour; minute; second
        millisecond; microsecond; nanosecond"""),
    "amount": split_forms("""
        years; quarters; months; weeks; days; hours; minutes; seconds; milliseconds; microseconds
        nanoseconds"""),
    "coordinate": split_forms("x; y; z; longitude; latitude; height; crs; srid"),
    "between": split_forms("between; inMonths; inDays; inSeconds"),
    "rounding": split_forms("UP; DOWN; CEILING; FLOOR; HALF_UP; HALF_DOWN; HALF_EVEN"),
    "typename": split_forms("""
        INTEGER; FLOAT; STRING; BOOLEAN; INTEGER NOT NULL; STRING!; INTEGER | FLOAT; LIST<INTEGER>
        LIST<ANY>; LIST<STRING NOT NULL>; LIST<NOTHING>; MAP; DATE; DURATION; POINT; ZONED DATETIME
        LOCAL DATETIME; ZONED TIME; LOCAL TIME; NULL; NOTHING; ANY; ANY NOT NULL; PROPERTY VALUE; NODE
        RELATIONSHIP; PATH; ANY<BOOL | VARCHAR>; INT LIST; LIST<INTEGER | STRING>; LIST<LIST<ANY>>"""),
}

LITERALS = {
    "int": split_forms("0; 1; 1; 2; 2; 3; 4; 7; -1; -2; 10"),
    "float": split_forms("0.5; 1.0; 2.0; -1.25; 2.5; 3.75; 1e2"),
    "str": split_forms(
        """''; 'a'; 'a'; 'ab'; 'b'; 'abc'; "Ba"; ' '; 'é'; '1'; '2.5'; 'true'; 'a,b'; 'x😀'"""
    ),
    "bool": split_forms("true; true; false"),
    "ints": split_forms("[]; [1]; [1, 2]; [2, 1]; [0, 1, 2]; [3, null, 1]; [2, 2, 7]"),
    "strs": split_forms("[]; ['a']; ['a', 'b']; ['ab', null, '']; ['b', 'a', 'b']"),
    "map": split_forms("{}; {i: 1}; {i: 2, s: 'a'}; {s: null, j: 0}; {b: true, l: [1, 2], m: 'a'}"),
    "date": split_forms("date('2020-02-29'); date('2021-01-03'); date('2019-W01-1'); date('2021-03-28')"),
    "localtime": split_forms("localtime('12:00'); localtime('23:59:59.999999999'); localtime('02:30:01.5')"),
    "time": split_forms("time('12:00+01:00'); time('11:00Z'); time('00:15:30.25-09:30')"),
    "localdatetime": split_forms(
        "localdatetime('2020-02-29T12:00'); localdatetime('2021-10-31T02:30:00.001')"
    ),
    "datetime": split_forms("""
        datetime('2020-02-29T12:00Z'); datetime('2020-02-29T13:00+01:00')
        datetime('1969-12-31T23:59:59.5Z'); datetime('2021-03-27T02:30[Europe/Berlin]')
        datetime('2021-11-07T01:30[America/New_York]')"""),
    "duration": split_forms("""
        duration('P1D'); duration('PT24H'); duration('P1M'); duration('P1Y2M3DT4H5M6.5S')
        duration('-PT0.25S'); duration({months: -1, days: 31}); duration('PT0S')"""),
    "point": split_forms("point({x: 1, y: 2}); point({x: 4, y: 6.0}); point({longitude: 1, latitude: 2})"),
}

OF_ANY_TYPE = split_forms("""
    CASE WHEN <bool> THEN <T> ELSE <T> END; CASE WHEN <bool> THEN <T> WHEN <bool> THEN <T> END
    CASE <U> WHEN <U> THEN <T> ELSE <T> END; coalesce(<T>, <T>); nullIf(<T>, <T>)
    CASE <int> WHEN 0, 1 THEN <T> WHEN > 2, IS NULL THEN <T> END
    [<T>, <T>][<small>]; {k: <T>}.k; head([<T>]); last([<U>, <T>])
""")

FORMS = {
    "int": split_forms("""
        (<int> + <int>); (<int> - <int>); (<int> * <nonzero>); (<int> / <nonzero>); (<int> % <nonzero>)
        (<int> + <int> * <small> - <int>); (- <int>); abs(<int>); sign(<int>); toInteger(<float>)
        size(<str>); size(<ints>); size(<strs>); size(<bag>); char_length(<str>); toInteger(<str>)
        toInteger(<bool>); head(<ints>); last(<ints>); <ints>[<int>]; size(keys(<map>))
        reduce(<y> = <int>, <x> IN <ints> | <int x:int y:int>)
        reduce(<y> = 0, <x> IN <bag> | <y> + <x>); <date>.<datepart>; <datetime>.<datepart>
        <datetime>.<timepart>; <localtime>.<timepart>; <time>.offsetMinutes; <datetime>.offsetSeconds
        <duration>.<durationpart>; <point>.srid; length(<path!>); length(<route!>); size(<nodes>)
        size(<rels>); size(labels(<node>)); size(keys(<rel>)); <node>.uid; <rel>.uid; <node>['i']
        <map>.i; <map>['j']; <count>; <count>; <count>
        reduce(<y> = 0, <x> IN <rels> | <y> + coalesce(<x>.i, 1))"""),
    "float": split_forms("""
        (<float> + <float>); (<float> - <int>); (<int> * <float>); (<float> / 4); (<float> % 2)
        (<int> ^ 2); toFloat(<int>); toFloat(<str>); abs(<float>); ceil(<float>); floor(<float>)
        round(<float>); round(<float>, 0, '<rounding>'); <point>.x"""),
    "str": split_forms("""
        (<str> + <str>); (<str> || <str>); (<str> + <int>); toString(<int>); toString(<float>)
        toString(<bool>); toUpper(<str>); toLower(<str>); trim(<str>); ltrim(<str>); rtrim(<str>)
        btrim(<str>, 'a'); trim(LEADING 'a' FROM <str>); reverse(<str>); left(<str>, <small>)
        right(<str>, <small>); substring(<str>, <small>); substring(<str>, <small>, <small>)
        replace(<str>, <str>, <str>); normalize(<str>, NFD); head(<strs>); <strs>[<int>]; <map>.s
        type(<rel>); valueType(<any>); toString(<date>); toString(<datetime>); toString(<duration>)
        toString(<time>); toStringOrNull(<any>); <datetime>.timezone
        reduce(<y> = '', <x> IN <strs> | <str x:str y:str>)"""),
    "bool": split_forms("""
        (<U> <compare> <U>); (<U> <compare> <U>); (<int> <compare> <int>); (<int> <compare> <float>)
        (<any> <compare> <any>); (<int> <compare> <int> <compare> <int>); (<str> <compare> <str>)
        (<bool> AND <bool>); (<bool> OR <bool>); (<bool> XOR <bool>); (NOT <bool>); (NOT <bool>)
        (<bool> OR <bool> AND NOT <bool>); (<U> IS <not>NULL); (<any> IS <not>:: <typename>)
        (<str> <matches> <str>); (<any> <matches> <str>); (<str> =~ <regex>)
        (<str> IS <not>NFD NORMALIZED); (<int> IN <ints>); (<str> IN <strs>); (<int> IN <bag>)
        (<any> IN [<any>, <any>]); toBoolean(<str>); <quantifier>(<x> IN <ints> WHERE <bool x:int>)
        <quantifier>(<x> IN <bag> WHERE <bool x:int>); <quantifier>(<x> IN <nodes> WHERE <bool x:node>)
        <quantifier>(<x> IN <rels> WHERE <bool x:rel>); isEmpty(<ints>); isEmpty(<str>); isEmpty(<map>)
        (<node!>:<labels>); (<rel!>:<types>); (<node> = <node>); (<node> <> <node>); (<rel> = <rel>)
        (<path!> = <path!>); (<node> IN <nodes>); (<rel> IN <rels>); (<node> IS <not>NULL)
        (<rel> IS <not>NULL); ('<label>' IN labels(<node>)); ('<key>' IN keys(<node>)); <exists>
        <exists>; <exists>; <exists>
        point.withinBBox(<point>, point({x: 0, y: 0}), point({x: 3, y: 3}))"""),
    "ints": split_forms("""
        [<int>, <int>]; [<int>]; range(<small>, <small>); range(<small>, <nonzero>, <nonzero>)
        (<ints> + <ints>); (<ints> || <ints>); ([1] + <int>); tail(<ints>); reverse(<ints>[0..])
        <ints>[<int>..]; <ints>[..<int>]; <ints>[<int>..<int>]; toIntegerList(<strs>); <collect>
        <collect>; [<x> IN <ints> WHERE <bool x:int>]; [<x> IN <ints> | <int x:int>]
        [<x> IN <strs> | <int x:str>]; [<x> IN <ints> WHERE <bool x:int> | <int x:int>]
        [<x> IN <nodes> | <x>.uid]; [<x> IN <rels> | <int x:rel>]"""),
    "strs": split_forms("""
        [<str>, <str>]; split(<str>, <str>); split(<str>, ['b', ',']); (<strs> + <strs>); tail(<strs>)
        toStringList(<ints>); [<x> IN <ints> | <str x:int>]; [<x> IN <rels> | type(<x>)]"""),
    "bag": split_forms("<comprehension>; <comprehension>; <ints>; [<x> IN <bag> WHERE <bool x:int>]"),
    "map": split_forms("""
        {i: <int>}; {i: <int>, s: <str>}; {m: <any>, l: <ints>}; properties(<node>); properties(<rel>)
        <node!>{.i, .s}; <node!>{.*}; <rel!>{.*, j: <int>}; <map!>{.i, .missing, s: <str>}
        <node!>{<int!>}"""),
    "date": split_forms("""
        (<date> + <duration>); (<date> - <duration>); date(<datetime>); date(<localdatetime>)
        date.truncate('<dateunit>', coalesce(<date>, date('2000-01-01')))
        date({year: 2020, week: 53, dayOfWeek: 1 + <small>})"""),
    "localtime": split_forms("""
        (<localtime> + <duration>); localtime(<datetime>); localtime.truncate('<timeunit>', <instant>)"""),
    "time": split_forms("(<time> - <duration>); time(<datetime>); time.truncate('<timeunit>', <instant>)"),
    "localdatetime": split_forms("""
        (<localdatetime> + <duration>); localdatetime(<datetime>)
        localdatetime.truncate('<dateunit>', <instant>)"""),
    "datetime": split_forms("""
        (<datetime> + <duration>); (<datetime> - <duration>); datetime(<localdatetime>)
        datetime.truncate('<timeunit>', <instant>); datetime.truncate('<dateunit>', <instant>)
        datetime({datetime: <instant>, timezone: <zone>})"""),
    "duration": split_forms("""
        (<duration> + <duration>); (<duration> - <duration>); (<duration> * <nonzero>); (<duration> / 2)
        duration.<between>(<date>, <date>); duration.<between>(<datetime>, <datetime>)
        duration.<between>(<localdatetime>, <datetime>); duration({days: <small>, hours: <nonzero>})"""),
    "point": split_forms("point({x: <int>, y: <float>}); point({x: 1, y: 2, z: <int>})"),
    "any": split_forms("<U>; <U>; <U>; [<any>, <any>]; <node>.<key>; <rel>.<key>; <map>.m; <node>['<key>']"),
    "node": split_forms("startNode(<rel!>); endNode(<rel!>); head(<nodes>); last(<nodes>); <nodes>[<small>]"),
    "rel": split_forms("head(<rels>); last(<rels>); <rels>[<small>]"),
    "nodes": split_forms("""
        nodes(<path!>); nodes(<path!>); [<node!>, <node!>]; tail(<nodes>)
        [<x> IN <nodes> WHERE <bool x:node>]"""),
    "rels": split_forms("relationships(<path!>); relationships(<path!>); [<rel!>]; reverse(<rels>)"),
}

# Their results do not depend on the order of the rows.
AGGREGATES = {
    "int": split_forms("""
        count(*); count(*); count(<U>); count(DISTINCT <U>); count(<node>); count(DISTINCT <node>)
        count(DISTINCT <rel>); sum(<int>); sum(DISTINCT <int>); min(<int>); max(<int>)
        size(collect(<U>)); percentileDisc(<int>, 0.5); (count(*) + sum(<int>))
        CASE WHEN count(*) > 1 THEN max(<int>) END"""),
    "float": split_forms("""
        round(avg(<int>), 6); round(avg(DISTINCT <float>), 6); min(<float>); (0.5 + sum(<float>))
        round(stDev(<int>), 6); round(stDevP(<float>), 6); (1.0 * percentileCont(<int>, 0.25))"""),
    "str": split_forms("min(<str>); max(<str>)"),
    "bool": split_forms("max(<bool>); (count(*) > <small>); (<small> IN collect(<int>))"),
    "ints": split_forms("min(<ints>); [min(<int>), max(<int>)]"),
    "any": split_forms("min(<any>); max(<any>); max(<U>)"),
    "map": split_forms("{i: count(*), s: max(<str>)}"),
    "duration": split_forms("max(<duration>); sum(<duration>)"),
    "bag": split_forms("collect(<int>); collect(<int>); collect(DISTINCT <int>)"),
}

# These fail on some rows. A query has at most one, where it is sure to be evaluated.
HAZARDS = split_forms("""
    <int> / <int>; <int> % <int>; 9223372036854775806 + <int>; 4611686018427387904 * <int>
    <any> + <any>; <any> - <any>; <any> * <any>; - <any>; size(<any>); toUpper(<any>); abs(<any>)
    toInteger(<any>); toString(<any>); NOT <any>; <any>[0]; <any>.year; <any>['x']; <int> IN <any>
    head(<any>); substring(<str>, <int>); left(<str>, <int>); range(0, 3, <int>)
    date({year: 2021, month: <int>}); date(<str>); [<x> IN <any> | <x>]
    CASE WHEN <any> THEN 1 ELSE 2 END
""")
