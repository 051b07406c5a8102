// Logging in, and moving between the views. Each view has `open(context)` and `reset(context)`.

import { SYSTEM, UNAUTHORIZED, records, run, useLogin } from "./api.js";
import * as cypher from "./cypher.js";
import { byId, problem, put } from "./dom.js";
import * as search from "./search.js";
import * as status from "./status.js";

const VIEWS = new Map(Object.entries({ search, cypher, status }));
const EXPIRED = "Neo.ClientError.Security.CredentialsExpired";

const login = byId("login");
const chosen = byId("context").elements;
let ownTenant; // That of a tenant user, who can choose no other.

function context() {
  const tenant = chosen.tenant.value;
  const roles = chosen.roles.value.split(",").map((role) => role.trim()).filter(Boolean);
  return { database: chosen.database.value, scope: tenant && !ownTenant ? { tenant, roles } : undefined, allTenants: !tenant };
}

function currentView() {
  const name = location.hash.slice(1);
  return VIEWS.has(name) ? name : "search";
}

function focusView() {
  byId(`${currentView()}-view`).querySelector("input, textarea, button").focus();
}

function openView() {
  const current = currentView();
  for (const name of VIEWS.keys()) {
    byId(`${name}-view`).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  VIEWS.get(current).open(context());
}

function changeContext() {
  for (const view of VIEWS.values()) view.reset(context());
  openView();
}

async function enter() {
  const [user] = await records(SYSTEM, "SHOW CURRENT USER YIELD *");
  const databases = await records(SYSTEM, "SHOW DATABASES YIELD name, home WHERE name <> 'system'");
  put(chosen.database, databases.map(({ name, home }) => new Option(name, name, home, home)));
  if (!databases.length) throw new Error("This account has access to no database.");
  ownTenant = user?.tenant;
  chosen.tenant.value = ownTenant ?? "";
  chosen.tenant.disabled = Boolean(ownTenant);
  login.reset();
  login.hidden = true;
  byId("app").hidden = false;
  changeContext();
  focusView();
  addEventListener("hashchange", () => {
    openView();
    focusView();
  });
}

async function logIn() {
  const [user, password, renewed] = ["user", "password", "renewed"].map((name) => login.elements[name].value);
  useLogin(user, password);
  if (renewed) {
    await run(SYSTEM, "ALTER CURRENT USER SET PASSWORD FROM $password TO $renewed", { parameters: { password, renewed } });
    useLogin(user, renewed);
  }
  await enter();
  byId("logout").hidden = false;
  byId("logout").title = `Logged in as ${user}`;
}

login.addEventListener("submit", (event) => {
  event.preventDefault();
  logIn().catch((error) => {
    const expired = error.code === EXPIRED;
    if (expired) byId("renewal").hidden = false;
    put(byId("login-problem"), problem({ message: expired ? "Choose a new password to go on." : error.message }));
    login.elements[byId("renewal").hidden ? "password" : "renewed"].select();
  });
});

byId("logout").addEventListener("click", () => location.reload());
chosen.tenant.addEventListener("input", () => (chosen.roles.disabled = !chosen.tenant.value));
byId("context").addEventListener("change", changeContext);
byId("context").addEventListener("submit", (event) => event.preventDefault());

addEventListener("keydown", (event) => {
  if (event.key === "/" && login.hidden && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    focusView();
  }
});

// With login off, this is all it takes.
enter().catch((error) => {
  login.hidden = false;
  login.elements.password.focus();
  if (error.code !== UNAUTHORIZED) put(byId("login-problem"), problem(error));
});
