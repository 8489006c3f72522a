import { MASK, maskedAt, maskSecrets, maskText } from "../../constructs/core/masking";

test.each([
  "password",
  "adminPassword",
  "PGPASSWORD",
  "client_secret",
  "apiKey",
  "apikey",
  "secretAccessKey",
  "tls.key",
  "secretkey",
  "client_key",
])("hides the value of %s", (key) =>
  expect(maskSecrets({ auth: { [key]: "hunter2", user: "ops" } })).toEqual({ auth: { [key]: MASK, user: "ops" } }),
);

test.each(["existingSecret", "secretName", "tokenTTL", "httpTokens", "http_tokens", "key", "topologyKey", "bypass"])(
  "shows the value of %s",
  (key) => expect(maskSecrets({ [key]: "plain" })).toEqual({ [key]: "plain" }),
);

test("hides all that stands below a secret key, but for names and switches", () => {
  expect(maskSecrets({ secrets: { name: "db", create: true, pin: 1234, extra: ["a"] } })).toEqual({
    secrets: { name: "db", create: true, pin: MASK, extra: [MASK] },
  });
});

test("hides a Secret's data and a secret variable, which only the whole document shows", () => {
  const document = {
    objects: [
      { kind: "Secret", stringData: { name: "a" } },
      { kind: "ConfigMap", data: { name: "a" } },
    ],
    env: [
      { name: "API_TOKEN", value: "a" },
      { name: "LOG_LEVEL", value: "a" },
    ],
  };
  expect([0, 1].map((index) => maskedAt(document, ["env", index, "value"]))).toEqual([MASK, "a"]);
  expect(maskedAt(document, ["objects", 0, "stringData", "name"])).toBe(MASK);
  expect(maskedAt(document, ["objects", 1, "data", "name"])).toBe("a");
});

test("judges a part by its path, and a release not by its name", () => {
  expect(maskSecrets("a", ["values", "password"])).toBe(MASK);
  expect(maskSecrets("1.0.0", ["releases", "external-secrets", "chart"])).toBe("1.0.0");
});

test("shows references", () => {
  const references = { password: "${var.password}", token: { $variable: "token" } };
  expect(maskSecrets(references)).toEqual(references);
});

test.each([
  ["postgres://app:p@ss@db:5432/app", `postgres://app:${MASK}@db:5432/app`],
  ["export A=1\nexport DB_PASSWORD='a b'\nrun", `export A=1\nexport DB_PASSWORD=${MASK}\nrun`],
  ['{"user":"ops","token":"abc"}', `{"user":"ops","token":${MASK}}`],
  ["--flag=--api-key=abc --v=2", `--flag=--api-key=${MASK} --v=2`],
  ["a\n-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nb", `a\n${MASK}\nb`],
  [`id AKIA${"A".repeat(16)}`, `id ${MASK}`],
  [
    "arn:aws:secretsmanager:us-east-1:111122223333:secret:db",
    "arn:aws:secretsmanager:us-east-1:111122223333:secret:db",
  ],
  ["https://example.com:8443/a@b", "https://example.com:8443/a@b"],
])("masks inside the text %j", (text, masked) => expect(maskText(text)).toBe(masked));

test.each([
  "postgres://app:ab/LEAK@db/app",
  "postgres://app:12/LEAK@db/app",
  "https://LEAKLEAKLEAKLEAKLEAKLEAK@example.com/repo.git",
  "https://example.com/a?sv=1&sig=LEAK",
  "https://example.com/a?X-Amz-Signature=LEAK&b=1",
  "app:LEAK@tcp(db:3306)/app",
  "password = correct horse LEAK",
  "[db]\npassword=correct horse LEAK\nhost=db",
  'password: "a \\" LEAK"',
  "run --password LEAK --verbose",
  "curl -u ops:LEAK https://example.com",
  "<password>LEAK</password>",
  '<db:Password encrypted="false">\n  <![CDATA[a<LEAK]]></db:Password>',
  '<property name="password" value="LEAK"/>',
  "env:\n  - name: API_TOKEN\n    value: LEAK",
  "kind: Secret\nstringData:\n  a: LEAK\n  b: |\n    LEAK: x\n---\nkind: ConfigMap",
  "data: {a: LEAK}\nkind: Secret",
  'kind: Secret\ndata:\n{{- if .Values.a }}\n  a: {{ "LEAK" | b64enc }}\n{{- end }}',
  '{"kind":"Secret","data":{"a":"LEAK"}}',
  `x-eyJ${"a".repeat(12)}.LEAKLEAKLEAK.c`,
])("no secret is left in %j", (text) => expect(maskText(text)).not.toContain("LEAK"));

test.each([
  "oci://registry.example:5000/web@sha256:abc",
  "docker run -u 1000:1000 web",
  "run --token-file /var/run/token --password --verbose",
  "<secretName>db</secretName>",
])("%j is left as it is", (text) => expect(maskText(text)).toBe(text));

test("hides the argument after a secret flag", () => {
  expect(maskSecrets(["--password", "a", "--user", "b", "--token", "--debug"])).toEqual([
    "--password",
    MASK,
    "--user",
    "b",
    "--token",
    "--debug",
  ]);
});
