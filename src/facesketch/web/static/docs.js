import { h } from "./dom.js";

const spec = await (await fetch("openapi.json")).json();
const resolved = (schema) => (schema.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] : schema);

function typeOf(given) {
  const schema = resolved(given);
  if (schema.anyOf) return typeOf(schema.anyOf[0]);
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.format === "binary" || schema.contentMediaType) return "file";
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.properties ? `{${Object.keys(schema.properties).join(", ")}}` : schema.type;
}

function inputs(operation) {
  const [kind, content] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
  const body = resolved(content?.schema ?? {});
  const fields = Object.entries(body.properties ?? {}).map(([name, schema]) => (
    { name, schema, in: kind.includes("json") ? "JSON" : "form", required: body.required?.includes(name) }));
  return [...(operation.parameters ?? []), ...fields].map(({ name, schema, required, in: place }) =>
    h("tr", {}, h("td", {}, h("code", {}, name)), h("td", {}, place), h("td", {}, typeOf(schema)),
      h("td", { class: "muted" }, required ? "required" : JSON.stringify(schema.default) ?? "", " ", schema.description)));
}

for (const [path, methods] of Object.entries(spec.paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    document.querySelector("main").append(h("section", { class: "card" },
      h("h2", {}, h("code", {}, `${method.toUpperCase()} ${path}`)),
      h("p", {}, operation.description), h("table", {}, inputs(operation))));
  }
}
