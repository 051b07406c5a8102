"""One operator or function at a time, on values of any type and at the edges of their ranges."""

import re

from oracle.forms import LITERALS, split_forms

VALUES = {
    "n": split_forms("""
        0; 1; -1; 2; 3; -7; 10; 255; 2147483648; 9007199254740993; 9223372036854775807
        -9223372036854775808; 0.0; -0.0; 0.5; -0.5; 1.0; 1.5; 2.5; -2.5; 0.1; 2.675; 1e7; 1.0e-4
        123456789.125; 1e19; 1e308; 4.9e-324; 9007199254740992.0; 9223372036854775808.0; NaN; Infinity
        -Infinity; 0x1F; 0o17; 1_000"""),
    "k": split_forms("0; 1; 2; 3; -1; -2; 5; 12; 31; 60; 100"),
    "s": split_forms(r"""
        ''; ' '; 'a'; 'abc'; 'aXbXc'; 'X'; ' a b '; '\ta\n'; '\u00A0a\u2003'; 'Straße'; 'İi'; 'ΟΔΟΣ'
        'e\u0301'; 'é'; 'ﬁ'; '😀a😀'; '\uFFFD'; '1'; '-12'; '+5'; ' 7 '; '1.9'; '1e3'; '.5'; '0x1F'; '010'
        '1_0'; '1d'; 'NaN'; 'Infinity'; 'inf'; '9223372036854775808'; 'true'; 'FALSE'; ' true '; 'a.c'
        'a,b,,'; 'it\'s'"""),
    "r": split_forms(r"""
        'a.*'; '.'; '(?i)STRASSE'; '(?iu)É'; '\\w+'; '\\d+'; '\\s.*'; '\\p{Alpha}+'; '\\p{L}+'
        '[a-z&&[^b]]+'; '\\Qa.c\\E'; '(?s).*'; '.*'; '^a$'; 'a*+'; '(?<n>a)b.'; '('; '[a'; '*'; '\\h.*'
        '(a|b)\\1?'; '.{3}'"""),
    "l": split_forms("""
        []; [1]; [1, 2, 3]; [1.0, 2]; [null]; [1, null]; ['a', 'b']; [1, 'a', true]; [[1], [2, 3]]; [[]]
        [[1, null]]; [{a: 1}]; ['1', '2.5', 'x', 'true']; [0.5, -1.5]; [NaN]; [3, 4]; [0, 0]"""),
    "m": split_forms("{}; {a: 1}; {a: 1.0}; {a: null}; {b: 1}; {a: 1, b: 'x'}; {a: {b: [1]}}; {a: [null]}"),
    "b": ["true", "false"],
    "t": [
        *(
            text
            for kind in ("date", "localtime", "time", "localdatetime", "datetime")
            for text in LITERALS[kind]
        ),
        *split_forms("""
            date('0001-01-01'); date('-0044-03-15'); date('+12345-12-31'); date('2020-01-31')
            datetime('2021-10-31T02:30+01:00[Europe/Berlin]'); time('23:00-18:00')"""),
    ],
    "d": [
        *LITERALS["duration"],
        *split_forms("""
            duration('P0.5M'); duration('P-1Y1D'); duration({seconds: -1, nanoseconds: 1})
            duration('P3W'); duration('PT1000000H'); duration('P30DT10H29M6S')"""),
    ],
    "p": [
        *LITERALS["point"],
        *split_forms("""
            point({x: 1, y: 2, z: 3}); point({longitude: -179, latitude: 55.5}); point({x: 0, y: 0})
            point({longitude: 12, latitude: -56, height: 100}); point({longitude: 179, latitude: 60})"""),
    ],
    "i": split_forms("""
        '2020'; '2020-02'; '202002'; '20200229'; '2021-02-29'; '2020-W53'; '2021-W53-1'; '2020W011'
        '2020-366'; '2020-Q2'; '2020-Q2-60'; '2020-1-2'; '+2020-01-01'; '12'; '12:30'; '1230'
        '12:30:45,5'; 'T12:30'; '24:00'; '12:30Z'; '12:30+0130'; '12:30-01'; '12:30+19:00'
        '12:30:45.1234567891'; '2020-02-29T12'; ''; '2020-02-29 12:30'; '2020-02-29T12:30:45.123+01:00'
        '2021-03-28T02:30[Europe/Berlin]'; '2020-06-01T12:00+01:00[Europe/Berlin]'
        '2020-06-01T12:00[Nowhere/Land]'; '2020-06-01T12:00[UTC]'; 'P'; 'PT'; 'P1Y'; 'P1.5Y'; 'P1.5DT1H'
        'PT1.5M'; '-P1DT-1S'; 'P1W2D'; 'p1d'; 'P2012-02-02T14:37:21.545'"""),
    "u": [
        f"'{unit}'"
        for unit in split_forms("""
        millennium; century; decade; year; weekYear; quarter; month; week; day; hour; minute; second
        millisecond; microsecond; nanosecond; DAY""")
    ],
}

# A capital letter stands for one of the VALUES, and V for a value of any kind.
FORMS = split_forms("""
    N + N; N - N; N * N; N / N; N % N; N ^ K; - N; + N; S + N; N + S; S + S; L + V; V + L; S || S
    L || L; V + V; V - V; V * V; V / V; V % V; V || V; V <compare> V; N <compare> N; S <compare> S
    L <compare> L; M <compare> M; T <compare> T; D <compare> D; P <compare> P; [V] <compare> [V]; V IN L
    L IN [L, L]; B AND B; B OR B; B XOR B; NOT B; S <matches> S; S =~ R; S =~ R; V IS <not>NULL
    V IS <not>:: <typename>; L IS :: <typename>; S IS <not>NORMALIZED; S IS NFKC NORMALIZED; L[K]; L[N]
    L[K..K]; L[..N]; M[S]; M.a; V[V]; K + K * K - K / 2 % 3; - K ^ 2; 2 ^ K ^ 2
    NOT K < K OR B AND B XOR B; K + K IN L = B; S + S STARTS WITH S; K < K <= K; K IS NULL = B
    CASE V WHEN V THEN 1 ELSE 2 END; CASE WHEN B THEN V END
    CASE V WHEN IS NULL THEN 0 WHEN < V, IS TYPED STRING THEN 1 WHEN STARTS WITH S THEN 2 END
    [e IN L | e]; [e IN L WHERE e > N]; <quantifier>(e IN L WHERE e = V); reduce(a = V, e IN L | a + e)
    abs(N); sign(N); ceil(N); floor(N); round(N); round(N, K); round(N, K, '<rounding>'); round(N, K, S)
    sqrt(N); exp(N); log(N); log10(N); sin(N); cos(N); tan(N); cot(N); asin(N); acos(N); atan(N)
    atan2(N, N); degrees(N); radians(N); haversin(K); isNaN(N); pi() * N; e() + N; toString(N)
    toString(V); toInteger(N); toInteger(S); toInteger(V); toFloat(S); toFloat(V); toBoolean(S)
    toBoolean(V); toStringOrNull(V); toIntegerOrNull(V); toFloatOrNull(V); toBooleanOrNull(V)
    toIntegerList(L); toFloatList(L); toStringList(L); toBooleanList(L); valueType(V); valueType([V, V])
    coalesce(V, V); nullIf(V, V); size(S); size(L); isEmpty(V); char_length(S); character_length(S)
    toUpper(S); toLower(S); upper(S); lower(S); trim(S); ltrim(S); rtrim(S); btrim(S, S); ltrim(S, S)
    rtrim(S, S); trim(BOTH S FROM S); trim(TRAILING FROM S); left(S, K); right(S, K); substring(S, K)
    substring(S, K, K); replace(S, S, S); split(S, S); split(S, [S, S]); reverse(S); reverse(L)
    normalize(S); normalize(S, NFKD); head(L); last(L); tail(L); range(K, K); range(K, K, K)
    size(keys(M)); properties(M); labels(V); type(V); length(V); nodes(V); startNode(V); id(V)
    elementId(V); vector.similarity.cosine(L, L); vector.similarity.euclidean(L, L); T + D; T - D; D + T
    D + D; D - D; D * N; D * K; D / K; N * D; D / N; T - T; toString(T); toString(D); T.<datepart>
    T.<timepart>; T.epochMillis; T.epochSeconds; T.offset; T.timezone; D.<durationpart>; <temporal>(I)
    <temporal>(I); <temporal>(I); duration(I); <temporal>(T); <temporal>(T); <temporal>(M)
    <temporal>.truncate(U, T); <temporal>.truncate(U, T); <temporal>.truncate(U, T, {<field>: K})
    <temporal>({year: 2020, <field>: K}); <temporal>({year: K, month: K, day: K, <field>: K})
    <temporal>({hour: K, minute: K, <field>: K}); <temporal>({date: T, <field>: K})
    <temporal>({time: T, <field>: K}); <temporal>({date: T, time: T})
    <temporal>({datetime: T, timezone: <zone>}); time({time: T, timezone: '+05:00'})
    datetime({year: 2021, month: 3, day: 28, hour: K, timezone: <zone>}); datetime({epochMillis: N})
    datetime({epochSeconds: K, nanosecond: K}); datetime.fromepoch(K, K); datetime.fromepochmillis(N)
    duration({<amount>: N}); duration({<amount>: K, <amount>: K}); duration({<amount>: K / 8.0})
    duration.<between>(T, T); duration.<between>(T, T); point({x: N, y: N})
    point({longitude: K, latitude: N}); point({x: K, y: K, srid: 4326}); point(M)
    point({x: K, y: K, z: K, crs: 'cartesian'}); P.<coordinate>; point.distance(P, P); toString(P)
    point.withinBBox(P, P, P)
""")

AGGREGATIONS = split_forms("""
    min(v); max(v); sum(v); avg(v); count(DISTINCT v); collect(DISTINCT v); stDev(v); stDevP(v)
    percentileCont(v, 0.3); percentileDisc(v, 0.5); percentileDisc(v, 1.5)
""")


def edge_query(parts):
    """`parts` is an `Expressions`. The rows come in a defined order."""
    if parts.chance(0.12):
        kind = parts.pick("n", "n", "k", "v", "v", *VALUES)
        rows = f"UNWIND [{', '.join(_value(parts, kind) for _ in range(parts.pick(0, 1, 2, 3, 4, 6)))}] AS v"
        if parts.chance(0.6):
            return f"{rows} RETURN {parts.pick(*AGGREGATIONS)}"
        return f"{rows} RETURN {parts.pick('', 'DISTINCT ')}v ORDER BY v{parts.pick('', ' DESC')}"

    # Read from a list of mixed types, a value has no type that the compiler could know.
    hidden = [] if parts.chance(0.6) else None

    def operand(letter):
        value = _value(parts, letter[0].lower())
        if hidden is None:
            return f"({value})" if value[0] in "-0123456789" else value
        hidden.append(f"[{value}, 0, ''][0] AS v{len(hidden)}")
        return f"v{len(hidden) - 1}"

    form = re.sub(r"<([a-z]+)>", lambda hole: parts.word(hole[1]), parts.pick(*FORMS))
    text = re.sub(rf"\b[V{''.join(VALUES).upper()}]\b", operand, form)
    return f"WITH {', '.join(hidden)} RETURN {text}" if hidden else f"RETURN {text}"


def _value(parts, kind):
    if parts.chance(0.04):
        return "null"
    if kind == "v" or parts.chance(0.06):
        kind = parts.pick(*"nnkksslmbtdp")
    return parts.pick(*VALUES[kind])
