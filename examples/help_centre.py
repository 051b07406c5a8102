"""A help centre for several tenants, whose answers cite a revision and a span.

While a customer is reading the first page, one article is edited and another is restricted to agents. Her
second page still fits her first, its citations still hold, and the restricted text never reaches her.
"""

import re
from collections import defaultdict
from tempfile import TemporaryDirectory

from pagebolt import Search, ServerProcess

ARTICLES = {
    ("acme", "refunds"): """Refunds
        To get a refund, open the order and choose Request a refund. We reply within one working day.
        A refund goes back to the card that paid, and takes about five days to appear.""",
    ("acme", "annual-plans"): """Annual plans
        You can cancel an annual plan at any time, and we will refund it in full during the first 30 days.""",
    ("acme", "goodwill"): """Goodwill credit
        When an order is too old for a refund, our agents can offer a credit of up to $200 instead.""",
    ("globex", "refunds"): """Refunds at Globex
        Globex gives no refunds.""",
    ("*", "disputes"): """Card disputes
        Ask the seller for a refund before you dispute a charge: banks can take three months to decide.""",
}

STORE = """
UNWIND $chunks AS chunk
MERGE (c:Chunk {tenant: $tenant, document_id: $name, chunk_id: chunk.chunk_id})
SET c += chunk, c.title = $title, c.document_revision = $revision
RETURN count(*) AS stored
"""
TRIM = "MATCH (c:Chunk {tenant: $tenant, document_id: $name}) WHERE c.document_revision < $revision DELETE c"

revisions = defaultdict(list)  # Every text of every article, as a content system would keep them.


def publish(driver, tenant, name, article):
    """Store each paragraph as a chunk that knows its place in this revision of the article."""
    revisions[tenant, name].append(article)
    title, *paragraphs = re.finditer(r"\S.*", article)
    chunks = [
        {"chunk_id": number, "text": found[0], "start": found.start(), "end": found.end()}
        for number, found in enumerate(paragraphs)
    ]
    version = {"tenant": tenant, "name": name, "revision": len(revisions[tenant, name])}
    with driver.session() as session, session.begin_transaction() as transaction:
        transaction.run(STORE, version, title=title[0], chunks=chunks)
        transaction.run(TRIM, version)


def show(heading, page):
    print(f"\n{heading} ({page['withheld']} withheld)")
    for hit in page["results"]:
        chunk, cited = hit["node"], hit["citation"]
        name, revision, start, end = map(cited.get, ("document_id", "document_revision", "start", "end"))
        assert revisions[chunk["tenant"], name][revision - 1][start:end] == chunk["text"]
        print(f"  {chunk['text']}\n    [{name}, revision {revision}, {start}-{end}]")


def main(driver):
    for (tenant, name), article in ARTICLES.items():
        publish(driver, tenant, name, article)

    # The application has one account. The tenant, roles and subject say whom it is searching for.
    customer = Search(driver, "refund", tenant="acme", subject="ann", n=2, citation=True)
    first = customer.page()
    show("Ann's first page", first)

    publish(driver, "acme", "annual-plans", ARTICLES["acme", "annual-plans"].replace("30 days", "14 days"))
    driver.execute_query(
        "MATCH (c:Chunk {tenant: 'acme', document_id: 'goodwill'}) SET c.allowed_roles = ['agent']"
    )

    # Only the qid has to travel to the browser and back.
    later = Search(driver, tenant="acme", subject="ann", n=10)
    show("Her second page, after the edit and the restriction", later.page(first["qid"]))

    agent = Search(driver, "refund", tenant="acme", roles=["agent"], citation=True)
    show("An agent's new search", agent.page())


if __name__ == "__main__":
    with TemporaryDirectory() as folder, ServerProcess(folder) as server:
        main(server.driver())
