// Statements, sent to the Query API. The login is kept in this module alone, and is gone after a reload.

import { decode } from "./values.js";

export const UNAUTHORIZED = "Neo.ClientError.Security.Unauthorized";
export const SYSTEM = { database: "system" };

const headers = { Accept: "application/vnd.neo4j.query.v1.1", "Content-Type": "application/json" };

export function useLogin(user, password) {
  const bytes = new TextEncoder().encode(`${user}:${password}`);
  headers.Authorization = `Basic ${btoa(String.fromCodePoint(...bytes))}`;
}

/** The reply, with typed values. `context` has the database, and may have a tenant's scope. */
export async function run({ database, scope }, statement, { signal, ...options } = {}) {
  const body = JSON.stringify({ statement, txMetadata: scope && { pagebolt_scope: scope }, ...options });
  const began = performance.now();
  let reply;
  try {
    // With credentials omitted, a wrong password does not open the browser's own login dialog.
    const request = { method: "POST", headers, body, signal, credentials: "omit" };
    reply = await (await fetch(`../db/${encodeURIComponent(database)}/query/v2`, request)).json();
  } catch {
    signal?.throwIfAborted();
    throw new Error("The server does not answer. Is it still running?");
  }
  if (reply.errors) throw Object.assign(new Error(), reply.errors[0]);
  return { ...reply, time: `${Math.round(performance.now() - began).toLocaleString("en")} ms` };
}

/** The rows as objects. */
export async function records(context, statement, options) {
  const { fields, values } = (await run(context, statement, options)).data;
  return values.map((row) => Object.fromEntries(row.map((value, i) => [fields[i], decode(value)])));
}

/** Lets a view have one request at a time, so that a slow reply never lands on top of a newer one. */
export class Latest {
  #controller;

  cancel() {
    this.#controller?.abort();
  }

  /** Runs `work(signal)` in place of any earlier work, and gives `failed` its error unless it was cancelled. */
  async run(work, failed) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
  }
}
