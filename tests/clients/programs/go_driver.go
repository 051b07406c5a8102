// The checks that test_drivers.py describes, through the Go driver. The arguments are the URIs.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"time"
	_ "time/tzdata"

	"github.com/neo4j/neo4j-go-driver/v6/neo4j"
	"github.com/neo4j/neo4j-go-driver/v6/neo4j/dbtype"
)

type fields = map[string]any

var (
	ctx                = context.Background()
	database, password = os.Getenv("DATABASE"), os.Getenv("PASSWORD")
)

func main() {
	names := []string{"values", "retry", "bookmarks", "summaries", "errors", "walk"}
	checks := []func(string, neo4j.Session){values, retry, bookmarks, summaries, failures, walk}
	for _, uri := range os.Args[1:] {
		for index, check := range checks {
			connected(uri, password, nil, func(session neo4j.Session) { check(uri, session) })
			fmt.Println(uri, names[index])
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(expected, actual any) {
	if !reflect.DeepEqual(expected, actual) {
		panic(fmt.Sprintf("%#v != %#v", expected, actual))
	}
}

func connected(uri, password string, after neo4j.Bookmarks, work func(neo4j.Session)) {
	driver := must(neo4j.NewDriver(uri, neo4j.BasicAuth("neo4j", password, "")))
	defer driver.Close(ctx)
	session := driver.NewSession(ctx, neo4j.SessionConfig{DatabaseName: database, Bookmarks: after})
	defer session.Close(ctx)
	work(session)
}

func row(result neo4j.Result, err error) []any {
	return must(must(result, err).Single(ctx)).Values
}

func summary(session neo4j.Session, query string) neo4j.ResultSummary {
	return must(must(session.Run(ctx, query, nil)).Consume(ctx))
}

func failure(session neo4j.Session, query string) (cause *neo4j.Neo4jError) {
	result, err := session.Run(ctx, query, nil)
	if err == nil {
		_, err = result.Collect(ctx)
	}
	expect(true, errors.As(err, &cause))
	return cause
}

func values(_ string, session neo4j.Session) {
	at := func(zone *time.Location) time.Time { return time.Date(2024, 7, 1, 12, 30, 15, 123456789, zone) }
	for literal, value := range (fields{
		"null": nil,
		"true": true,
		"[-17, -16, 127, 128, 9223372036854775807]": []any{-17, -16, 127, 128, math.MaxInt64},
		"1.5":                              1.5,
		"'naïve 🙂'":                        "naïve 🙂",
		"{a: [1, 'b'], c: {}}":             fields{"a": []any{1, "b"}, "c": fields{}},
		"date('2024-07-01')":               neo4j.DateOf(at(time.UTC)),
		"localtime('12:30:15.123456789')":  neo4j.LocalTimeOf(at(time.Local)),
		"time('12:30:15.123456789+05:30')": neo4j.OffsetTimeOf(at(time.FixedZone("Offset", 19800))),
		"localdatetime('2024-07-01T12:30:15.123456789')":          neo4j.LocalDateTimeOf(at(time.Local)),
		"datetime('2024-07-01T12:30:15.123456789-03:00')":         at(time.FixedZone("Offset", -10800)),
		"datetime('2024-07-01T12:30:15.123456789[Europe/Paris]')": at(must(time.LoadLocation("Europe/Paris"))),
		"duration('P14M3DT4.000000005S')":                         neo4j.DurationOf(14, 3, 4, 5),
		"point({x: 1.0, y: 2.0})":                                 neo4j.Point2D{SpatialRefId: 7203, X: 1, Y: 2},
		"point({longitude: 1.0, latitude: 2.0, height: 3.0})":     neo4j.Point3D{SpatialRefId: 4979, X: 1, Y: 2, Z: 3},
	}) {
		// Compared as text, because equal times need not be deeply equal.
		expect(fmt.Sprint([]any{value, value}), fmt.Sprint(row(session.Run(ctx, "RETURN $value, "+literal, fields{"value": value}))))
	}
	for _, value := range []any{[]byte{0, 255}, dbtype.Vector[float32]{Elems: []float32{0.5, -2}}} {
		record := row(session.Run(ctx, "CREATE (n:Opaque {v: $value}) RETURN $value, n", fields{"value": value}))
		expect([]any{value, value}, []any{record[0], record[1].(neo4j.Node).Props["v"]})
	}
	record := row(session.Run(ctx, "CREATE p = (a:A {x: 1})<-[r:R {y: 2}]-(:B) RETURN a, r, p", nil))
	a, link, path := record[0].(neo4j.Node), record[1].(neo4j.Relationship), record[2].(neo4j.Path)
	expect([]any{[]string{"A"}, fields{"x": int64(1)}, "R", fields{"y": int64(2)}}, []any{a.Labels, a.Props, link.Type, link.Props})
	expect([]any{a, link, a.ElementId}, []any{path.Nodes[0], path.Relationships[0], link.EndElementId})
}

func retry(uri string, session neo4j.Session) {
	id := row(session.Run(ctx, "CREATE (c:Counter {n: 0}) RETURN elementId(c)", nil))[0]
	const find = "MATCH (c:Counter) WHERE elementId(c) = $id "
	var seen []int64
	must(session.ExecuteWrite(ctx, func(transaction neo4j.ManagedTransaction) (any, error) {
		number := row(transaction.Run(ctx, find+"RETURN c.n", fields{"id": id}))[0].(int64)
		if seen = append(seen, number); len(seen) == 1 {
			connected(uri, password, nil, func(rival neo4j.Session) {
				row(rival.Run(ctx, find+"SET c.n = 10 RETURN 1", fields{"id": id}))
			})
		}
		return transaction.Run(ctx, find+"SET c.n = $n", fields{"id": id, "n": number + 1})
	}))
	expect([]int64{0, 10}, seen)
	expect([]any{int64(11)}, row(session.Run(ctx, find+"RETURN c.n", fields{"id": id})))
}

func bookmarks(uri string, session neo4j.Session) {
	id := row(session.Run(ctx, "CREATE (m:Mark) RETURN elementId(m)", nil))[0]
	expect(1, len(session.LastBookmarks()))
	connected(uri, password, session.LastBookmarks(), func(reader neo4j.Session) {
		expect(int64(1), must(reader.ExecuteRead(ctx, func(transaction neo4j.ManagedTransaction) (any, error) {
			return row(transaction.Run(ctx, "MATCH (m:Mark) WHERE elementId(m) = $id RETURN count(m)", fields{"id": id}))[0], nil
		})))
	})
}

func summaries(_ string, session neo4j.Session) {
	written := summary(session, "CREATE (:A {x: 1})-[:R]->(:B)")
	counters := written.Counters()
	expect([]int{2, 1, 1}, []int{counters.NodesCreated(), counters.RelationshipsCreated(), counters.PropertiesSet()})
	expect([]string{"w", database}, []string{written.QueryType().String(), written.Database().Name()})
	expect([]string{"a"}, summary(session, "EXPLAIN MATCH (a:A) RETURN a").Plan().Identifiers())
	expect(int64(2), summary(session, "PROFILE UNWIND [1, 2] AS x RETURN x").Profile().Records())
	expect("01N50", summary(session, "MATCH (n:Absent) RETURN n").GqlStatusObjects()[1].GqlStatus())
}

func failures(uri string, session neo4j.Session) {
	expect("Neo.ClientError.Statement.SyntaxError", failure(session, "RETRUN 1").Code)
	cause := failure(session, "UNWIND range(2000, 0, -1) AS x RETURN 1 / x")
	expect([]string{"Neo.ClientError.Statement.ArithmeticError", "/ by zero"}, []string{cause.Code, cause.Msg})
	expect(2500, len(must(must(session.Run(ctx, "UNWIND range(1, 2500) AS x RETURN x", nil)).Collect(ctx))))
	connected(uri, "wrong", nil, func(refused neo4j.Session) {
		expect("Neo.ClientError.Security.Unauthorized", failure(refused, "RETURN 1").Code)
	})
}

func walk(uri string, _ neo4j.Session) {
	var counts, once [25]int
	for request := (fields{"query": "graph", "n": 10}); request != nil; {
		connected(uri, password, nil, func(fresh neo4j.Session) {
			page := row(fresh.Run(ctx, "CALL db.retrieve($request) YIELD page", fields{"request": request}))[0].(fields)
			for _, hit := range page["results"].([]any) {
				counts[hit.(fields)["node"].(neo4j.Node).Props["number"].(int64)]++
			}
			if request = nil; page["has_more"].(bool) {
				request = fields{"qid": page["qid"]}
			}
		})
	}
	for number := range once {
		once[number] = 1
	}
	expect(once, counts)
}
