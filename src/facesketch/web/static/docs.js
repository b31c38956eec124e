// The list of routes, made from the server's OpenAPI description.
import { h, mount } from "./core/render.js";
import { card, stack, table } from "./parts/layout.js";

const spec = await (await fetch("openapi.json")).json();

function resolved(schema) {
  if (schema.anyOf) return resolved(schema.anyOf[0]);
  return schema.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] : schema;
}

function typeOf(given) {
  const schema = resolved(given);
  if (schema.enum) return schema.enum.filter(Boolean).join(" | ");
  if (schema.format === "binary" || schema.contentMediaType) return "file";
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.properties ? `{${Object.keys(schema.properties).join(", ")}}` : schema.type;
}

function inputsOf(operation) {
  const [kind, content] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
  const body = resolved(content?.schema ?? {});
  const fields = Object.entries(body.properties ?? {}).map(([name, schema]) => ({
    name,
    schema,
    in: kind.includes("json") ? "JSON" : "form",
    required: body.required?.includes(name),
  }));
  return [...(operation.parameters ?? []), ...fields];
}

function route(path, method, operation) {
  const rows = inputsOf(operation).map(({ name, schema, required, in: place }) => [
    h("code", {}, name),
    place,
    typeOf(schema),
    required ? "required" : JSON.stringify(schema.default),
    schema.description,
  ]);
  return card(
    h("h2", {}, h("code", {}, `${method.toUpperCase()} ${path}`)),
    h("p", {}, operation.description),
    rows.length > 0 && table(["Name", "In", "Type", "Default", "Meaning"], rows),
  );
}

const routes = Object.entries(spec.paths).map(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => route(path, method, operation)));
mount(document.querySelector("#routes"), () => stack(routes));
