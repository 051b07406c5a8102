// Runs statements from many clients at once through the official Go driver.
// It reads a job as JSON on standard input, and prints the throughput and latencies as JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

type call struct {
	Statement string
	Key       *int64
	Text      *string
	Vector    []float64
}

type job struct {
	URI             string
	Auth            []string
	Clients         int
	WarmUp, Seconds float64
	Calls           []call
}

func (c call) parameters() map[string]any {
	switch {
	case c.Key != nil:
		return map[string]any{"key": *c.Key}
	case c.Text != nil:
		return map[string]any{"text": *c.Text}
	}
	return map[string]any{"vector": c.Vector}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var work job
	must(work, json.NewDecoder(os.Stdin).Decode(&work))
	auth := neo4j.NoAuth()
	if work.Auth != nil {
		auth = neo4j.BasicAuth(work.Auth[0], work.Auth[1], "")
	}
	ctx := context.Background()
	driver := must(neo4j.NewDriverWithContext(work.URI, auth))
	defer driver.Close(ctx)

	from := time.Now().Add(time.Duration(work.WarmUp * float64(time.Second)))
	until := from.Add(time.Duration(work.Seconds * float64(time.Second)))
	latencies := make([][]float64, work.Clients)
	var next atomic.Int64
	var clients sync.WaitGroup
	for client := range latencies {
		clients.Add(1)
		go func() {
			defer clients.Done()
			session := driver.NewSession(ctx, neo4j.SessionConfig{DatabaseName: "neo4j", FetchSize: neo4j.FetchAll})
			defer session.Close(ctx)
			for start := time.Now(); start.Before(until); start = time.Now() {
				call := work.Calls[int(next.Add(1))%len(work.Calls)]
				must(must(session.Run(ctx, call.Statement, call.parameters())).Collect(ctx))
				if start.After(from) {
					latencies[client] = append(latencies[client], time.Since(start).Seconds())
				}
			}
		}()
	}
	clients.Wait()

	all := slices.Concat(latencies...)
	slices.Sort(all)
	report := map[string]float64{
		"throughput": float64(len(all)) / work.Seconds,
		"median":     all[len(all)/2],
		"p99":        all[len(all)*99/100],
	}
	must(report, json.NewEncoder(os.Stdout).Encode(report))
}
