// The checks that test_drivers.py describes, through the JavaScript driver: the module to load, then the URIs.
const assert = require('node:assert/strict')

const [driverModule, ...uris] = process.argv.slice(2)
const neo4j = require(driverModule)
const { int, types } = neo4j
const { DATABASE: database, PASSWORD } = process.env

const local = [2024, 7, 1, 12, 30, 15, 123456789].map(part => int(part))
const VALUES = {
  null: null,
  true: true,
  '[-17, -16, 127, 128, 9223372036854775807]': [-17, -16, 127, 128, '9223372036854775807'].map(n => int(n)),
  1.5: 1.5,
  "'naïve 🙂'": 'naïve 🙂',
  "{a: [1, 'b'], c: {}}": { a: [int(1), 'b'], c: {} },
  "date('1969-12-31')": new types.Date(int(1969), int(12), int(31)),
  "localtime('12:30:15.123456789')": new types.LocalTime(...local.slice(3)),
  "time('12:30:15.123456789+05:30')": new types.Time(...local.slice(3), int(19800)),
  "localdatetime('2024-07-01T12:30:15.123456789')": new types.LocalDateTime(...local),
  "datetime('2024-07-01T12:30:15.123456789-03:00')": new types.DateTime(...local, int(-10800)),
  "datetime('2024-07-01T12:30:15.123456789[Europe/Paris]')": new types.DateTime(...local, int(7200), 'Europe/Paris'),
  "duration('P14M3DT4.000000005S')": new types.Duration(int(14), int(3), int(4), int(5)),
  'point({x: 1.0, y: 2.0})': new types.Point(int(7203), 1, 2),
  'point({longitude: 1.0, latitude: 2.0, height: 3.0})': new types.Point(int(4979), 1, 2, 3)
}

async function connected (uri, work, { password = PASSWORD, bookmarks } = {}) {
  const driver = neo4j.driver(uri, neo4j.auth.basic('neo4j', password))
  const session = driver.session({ database, bookmarks })
  try {
    return await work(session)
  } finally {
    await session.close()
    await driver.close()
  }
}

const row = async (runner, query, parameters) => [...(await runner.run(query, parameters)).records[0].values()]
const summary = async (session, query) => (await session.run(query)).summary
// Version 4.4 has only the older names.
const write = (session, work) => (session.executeWrite ?? session.writeTransaction).call(session, work)
const read = (session, work) => (session.executeRead ?? session.readTransaction).call(session, work)

const checks = {
  async values (uri, session) {
    for (const [literal, value] of Object.entries(VALUES)) {
      assert.deepEqual(await row(session, `RETURN $value, ${literal}`, { value }), [value, value])
    }
    const opaque = [Int8Array.of(0, -1)]
    if (neo4j.vector) opaque.push(neo4j.vector(Float32Array.of(0.5, -2)), neo4j.vector(Int16Array.of(1, -2)))
    for (const value of opaque) {
      const [echoed, node] = await row(session, 'CREATE (n:Opaque {v: $value}) RETURN $value, n', { value })
      assert.deepEqual([echoed, node.properties.v], [value, value])
    }
    const [a, link, path] = await row(session, 'CREATE p = (a:A {x: 1})<-[r:R {y: 2}]-(:B) RETURN a, r, p')
    assert.deepEqual([a.labels, a.properties, link.type, link.properties], [['A'], { x: int(1) }, 'R', { y: int(2) }])
    assert.deepEqual([path.start, path.segments[0].relationship, link.end], [a, link, a.identity])
  },

  async retry (uri, session) {
    const [id] = await row(session, 'CREATE (c:Counter {n: 0}) RETURN elementId(c)')
    const find = 'MATCH (c:Counter) WHERE elementId(c) = $id '
    const seen = []
    await write(session, async transaction => {
      const [number] = await row(transaction, find + 'RETURN c.n', { id })
      if (seen.push(number.toInt()) === 1) await connected(uri, rival => rival.run(find + 'SET c.n = 10', { id }))
      await transaction.run(find + 'SET c.n = $n', { id, n: number.add(1) })
    })
    assert.deepEqual(seen, [0, 10])
    assert.deepEqual(await row(session, find + 'RETURN c.n', { id }), [int(11)])
  },

  async bookmarks (uri, session) {
    const [id] = await row(session, 'CREATE (m:Mark) RETURN elementId(m)')
    const bookmarks = (session.lastBookmarks ?? session.lastBookmark).call(session)
    assert.equal(bookmarks.length, 1)
    const count = transaction => row(transaction, 'MATCH (m:Mark) WHERE elementId(m) = $id RETURN count(m)', { id })
    assert.deepEqual(await connected(uri, reader => read(reader, count), { bookmarks }), [int(1)])
  },

  async summaries (uri, session) {
    const written = await summary(session, 'CREATE (:A {x: 1})-[:R]->(:B)')
    const { nodesCreated, relationshipsCreated, propertiesSet } = written.counters.updates()
    assert.deepEqual([nodesCreated, relationshipsCreated, propertiesSet], [2, 1, 1])
    assert.deepEqual([written.queryType, written.database.name], ['w', database])
    assert.ok((await summary(session, 'EXPLAIN MATCH (a:A) RETURN a')).plan.identifiers.includes('a'))
    assert.equal((await summary(session, 'PROFILE UNWIND [1, 2] AS x RETURN x')).profile.rows, 2)
    const [warning] = (await summary(session, 'MATCH (n:Absent) RETURN n')).notifications
    assert.equal(warning.code, 'Neo.ClientNotification.Statement.UnknownLabelWarning')
  },

  async errors (uri, session) {
    await assert.rejects(row(session, 'RETRUN 1'), { code: 'Neo.ClientError.Statement.SyntaxError' })
    await assert.rejects(row(session, 'UNWIND range(2000, 0, -1) AS x RETURN 1 / x'), {
      code: 'Neo.ClientError.Statement.ArithmeticError',
      message: '/ by zero'
    })
    assert.equal((await session.run('UNWIND range(1, 2500) AS x RETURN x')).records.length, 2500)
    await assert.rejects(connected(uri, refused => row(refused, 'RETURN 1'), { password: 'wrong' }), {
      code: 'Neo.ClientError.Security.Unauthorized'
    })
  },

  async walk (uri) {
    const numbers = []
    for (let request = { query: 'graph', n: int(10) }; request;) {
      const [page] = await connected(uri, fresh => row(fresh, 'CALL db.retrieve($request) YIELD page', { request }))
      numbers.push(...page.results.map(hit => hit.node.properties.number.toInt()))
      request = page.has_more && { qid: page.qid }
    }
    assert.deepEqual(numbers.sort((a, b) => a - b), [...Array(25).keys()])
  }
}

async function main () {
  for (const uri of uris) {
    for (const [name, check] of Object.entries(checks)) {
      await connected(uri, session => check(uri, session))
      console.log(uri, name)
    }
  }
}

main()
