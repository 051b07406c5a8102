// The checks that test_drivers.py describes, through the Java driver. The arguments are the URIs.
import static org.neo4j.driver.Values.parameters;

import java.time.*;
import java.util.*;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.neo4j.driver.*;
import org.neo4j.driver.Record;
import org.neo4j.driver.exceptions.Neo4jException;
import org.neo4j.driver.summary.QueryType;

public class JavaDriver {
    static final String DATABASE = System.getenv("DATABASE"), PASSWORD = System.getenv("PASSWORD");
    static final SessionConfig ON_DATABASE = SessionConfig.forDatabase(DATABASE);

    public static void main(String[] uris) {
        var checks = new LinkedHashMap<String, BiConsumer<String, Session>>();
        checks.put("values", JavaDriver::values);
        checks.put("retry", JavaDriver::retry);
        checks.put("bookmarks", JavaDriver::bookmarks);
        checks.put("summaries", JavaDriver::summaries);
        checks.put("errors", JavaDriver::errors);
        checks.put("walk", JavaDriver::walk);
        for (var uri : uris) {
            try (var driver = connect(uri, PASSWORD); var session = driver.session(ON_DATABASE)) {
                checks.forEach((name, check) -> {
                    check.accept(uri, session);
                    System.out.println(uri + " " + name);
                });
            }
        }
    }

    static Driver connect(String uri, String password) {
        return GraphDatabase.driver(uri, AuthTokens.basic("neo4j", password));
    }

    static Record row(SimpleQueryRunner runner, String query, Object... keysAndValues) {
        return runner.run(query, parameters(keysAndValues)).single();
    }

    static Record rowOnNewConnection(String uri, String password, String query, Object... keysAndValues) {
        try (var driver = connect(uri, password); var session = driver.session(ON_DATABASE)) {
            return row(session, query, keysAndValues);
        }
    }

    static void expect(Object expected, Object actual) {
        if (!Objects.equals(expected, actual)) throw new AssertionError(expected + " != " + actual);
    }

    static Neo4jException failure(Runnable attempt) {
        try {
            attempt.run();
        } catch (Neo4jException error) {
            return error;
        }
        throw new AssertionError("It did not fail.");
    }

    static void values(String uri, Session session) {
        var local = LocalDateTime.parse("2024-07-01T12:30:15.123456789");
        Object[][] cases = {
            {"null", null},
            {"true", true},
            {"[-17, -16, 127, 128, 9223372036854775807]", List.of(-17, -16, 127, 128, Long.MAX_VALUE)},
            {"1.5", 1.5},
            {"'naïve 🙂'", "naïve 🙂"},
            {"{a: [1, 'b'], c: {}}", Map.of("a", List.of(1, "b"), "c", Map.of())},
            {"date('1969-12-31')", LocalDate.of(1969, 12, 31)},
            {"date('+999999999-12-31')", LocalDate.MAX},
            {"localtime('12:30:15.123456789')", local.toLocalTime()},
            {"time('12:30:15+05:30')", OffsetTime.parse("12:30:15+05:30")},
            {"localdatetime('" + local + "')", local},
            {"datetime('" + local + "-03:00')", local.atZone(ZoneOffset.ofHours(-3))},
            {"datetime('" + local + "[Europe/Paris]')", local.atZone(ZoneId.of("Europe/Paris"))},
            {"duration('P14M3DT4.000000005S')", Values.isoDuration(14, 3, 4, 5)},
            {"point({x: 1.0, y: 2.0})", Values.point(7203, 1, 2)},
            {"point({longitude: 1.0, latitude: 2.0, height: 3.0})", Values.point(4979, 1, 2, 3)},
        };
        for (var pair : cases) {
            var value = Values.value(pair[1]);
            expect(List.of(value, value), row(session, "RETURN $value, " + pair[0], "value", value).values());
        }
        for (var value : opaqueValues()) {
            var record = row(session, "CREATE (n:Opaque {v: $value}) RETURN $value, n", "value", value);
            // Compared as text, because the driver's equal vectors are not `equals`.
            expect(List.of(value, value).toString(), List.of(record.get(0), record.get(1).get("v")).toString());
        }
        var record = row(session, "CREATE p = (a:A {x: 1})<-[r:R {y: 2}]-(:B) RETURN a, r, p");
        var a = record.get("a").asNode();
        var link = record.get("p").asPath().relationships().iterator().next();
        expect(List.of(List.of("A"), Map.of("x", 1L)), List.of(a.labels(), a.asMap()));
        expect(List.of("R", Map.of("y", 2L)), List.of(link.type(), link.asMap()));
        expect(a.elementId(), link.endNodeElementId());
        expect(a.elementId(), record.get("r").asRelationship().endNodeElementId());
    }

    /** Values with no Cypher literal. Only version 6 of the driver has vectors, hence the reflection. */
    static List<Value> opaqueValues() {
        var bytes = Values.value(new byte[] {0, -1});
        try {
            var vector = Values.class.getMethod("vector", float[].class).invoke(null, new float[] {0.5f, -2});
            return List.of(bytes, Values.value(vector));
        } catch (ReflectiveOperationException absent) {
            return List.of(bytes);
        }
    }

    static void retry(String uri, Session session) {
        var id = row(session, "CREATE (c:Counter {n: 0}) RETURN elementId(c)").get(0);
        var find = "MATCH (c:Counter) WHERE elementId(c) = $id ";
        var seen = new ArrayList<Integer>();
        session.executeWrite(transaction -> {
            int number = row(transaction, find + "RETURN c.n", "id", id).get(0).asInt();
            seen.add(number);
            if (seen.size() == 1) rowOnNewConnection(uri, PASSWORD, find + "SET c.n = 10 RETURN 1", "id", id);
            return row(transaction, find + "SET c.n = $n RETURN 1", "id", id, "n", number + 1);
        });
        expect(List.of(0, 10), seen);
        expect(11, row(session, find + "RETURN c.n", "id", id).get(0).asInt());
    }

    static void bookmarks(String uri, Session session) {
        var id = row(session, "CREATE (m:Mark) RETURN elementId(m)").get(0);
        expect(1, session.lastBookmarks().size());
        var after = SessionConfig.builder().withDatabase(DATABASE).withBookmarks(session.lastBookmarks()).build();
        try (var driver = connect(uri, PASSWORD); var reader = driver.session(after)) {
            var query = "MATCH (m:Mark) WHERE elementId(m) = $id RETURN count(m)";
            expect(1, reader.executeRead(transaction -> row(transaction, query, "id", id)).get(0).asInt());
        }
    }

    static void summaries(String uri, Session session) {
        var written = session.run("CREATE (:A {x: 1})-[:R]->(:B)").consume();
        var counters = written.counters();
        expect(List.of(2, 1, 1), List.of(counters.nodesCreated(), counters.relationshipsCreated(), counters.propertiesSet()));
        expect(List.of(QueryType.WRITE_ONLY, DATABASE), List.of(written.queryType(), written.database().name()));
        expect(List.of("a"), session.run("EXPLAIN MATCH (a:A) RETURN a").consume().plan().identifiers());
        expect(2L, session.run("PROFILE UNWIND [1, 2] AS x RETURN x").consume().profile().records());
        var statuses = session.run("MATCH (n:Absent) RETURN n").consume().gqlStatusObjects();
        expect(List.of("02000", "01N50"), statuses.stream().map(status -> status.gqlStatus()).toList());
    }

    static void errors(String uri, Session session) {
        expect("Neo.ClientError.Statement.SyntaxError", failure(() -> row(session, "RETRUN 1")).code());
        var error = failure(() -> session.run("UNWIND range(2000, 0, -1) AS x RETURN 1 / x").list());
        expect(List.of("Neo.ClientError.Statement.ArithmeticError", "/ by zero"), List.of(error.code(), error.getMessage()));
        expect(2500, session.run("UNWIND range(1, 2500) AS x RETURN x").list().size());
        expect("Neo.ClientError.Security.Unauthorized", failure(() -> rowOnNewConnection(uri, "wrong", "RETURN 1")).code());
    }

    static void walk(String uri, Session session) {
        var numbers = new ArrayList<Integer>();
        Map<String, Object> request = Map.of("query", "graph", "n", 10);
        while (request != null) {
            var page = rowOnNewConnection(uri, PASSWORD, "CALL db.retrieve($request) YIELD page", "request", request).get(0);
            numbers.addAll(page.get("results").asList(hit -> hit.get("node").get("number").asInt()));
            request = page.get("has_more").asBoolean() ? Map.of("qid", page.get("qid")) : null;
        }
        expect(IntStream.range(0, 25).boxed().toList(), numbers.stream().sorted().toList());
    }
}
