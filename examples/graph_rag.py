"""GraphRAG: a search finds where to start, and a traversal finds what the words alone would miss.

The question names no service but checkout, and no team. The graph leads from the incidents that match to the
services beneath them, and to those who own these. The result is a prompt for any language model.
"""

from tempfile import TemporaryDirectory

from pagebolt import ServerProcess

QUESTION = "Checkout is timing out. Who should I call?"

GRAPH = """
CREATE (checkout:Service {name: 'checkout'})-[:DEPENDS_ON]->(payments:Service {name: 'payments'}),
       (payments)-[:DEPENDS_ON]->(ledger:Service {name: 'ledger'}),
       (mail:Service {name: 'mail'}),
       (:Team {name: 'Storefront'})-[:OWNS]->(checkout),
       (:Team {name: 'Money'})-[:OWNS]->(payments),
       (:Team {name: 'Databases'})-[:OWNS]->(ledger),
       (:Team {name: 'Growth'})-[:OWNS]->(mail),
       (:Incident {id: 'INC-1', text: 'Checkout timed out during the spring sale.'})-[:HIT]->(checkout),
       (:Incident {id: 'INC-2', text: 'Card charges timed out behind a slow query.'})-[:HIT]->(payments),
       (:Incident {id: 'INC-3', text: 'Newsletters were sent twice.'})-[:HIT]->(mail)
"""

# One statement, so the search and the traversal read one snapshot.
CONTEXT = """
CALL db.retrieve({query: $question, labels: ['Incident'], limit: 5}) YIELD node AS incident, score
RETURN incident.id AS id, incident.text AS text,
       COLLECT {
         MATCH path = (incident)-[:HIT]->()-[:DEPENDS_ON*0..2]->(service)<-[:OWNS]-(team)
         RETURN service.name + ' (team ' + team.name + ')' ORDER BY length(path)
       } AS services
ORDER BY score DESC
"""

with TemporaryDirectory() as folder, ServerProcess(folder) as server:
    driver = server.driver()
    driver.execute_query(GRAPH)

    print("Answer from these incidents, and cite them.\n")
    for id, text, services in driver.execute_query(CONTEXT, question=QUESTION).records:
        print(f"[{id}] {text}\n    Services involved: {', '.join(services)}")
    print(f"\nQuestion: {QUESTION}")
