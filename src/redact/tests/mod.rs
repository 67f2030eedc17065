//! Tokens are made at run time, so that no scanner finds one in this repository.

mod json;
mod known;
mod laws;
mod text;

use fastrand::Rng;

use super::*;
use crate::files::json::Json;

const BASE62: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

fn random_of(alphabet: &str, len: usize, random: &mut Rng) -> String {
    (0..len).map(|_| char::from(alphabet.as_bytes()[random.usize(..alphabet.len())])).collect()
}

fn random(len: usize) -> String {
    random_of(BASE62, len, &mut Rng::with_seed(len as u64))
}

fn token() -> String {
    format!("ghp_{}", random(36))
}

fn redactor() -> Redactor {
    knowing(&KnownSecrets::default())
}

fn knowing(known: &KnownSecrets) -> Redactor {
    Redactor::new(&Settings::default(), known).unwrap()
}

fn redact_json(redactor: &Redactor, line: &str) -> String {
    redactor.json(&Json::parse_str(line).unwrap()).text.into_owned()
}

/// Lines in which `§` stands for a secret.
const SECRET_PLACES: &[&str] = &[
    "DB_PASSWORD=§",
    "export OAUTH_CLIENT_SECRET='§' # for staging",
    "  POSTGRES_PASSWORD: §\n  POSTGRES_DB: app",
    "    12→  password: §\n",
    "spring.datasource.password=§",
    "{\"user\": \"ada\", \"password\": \"§\"}",
    "connect(host, password='§')",
    "const PASSWORD: &str = \"§\";",
    "config[\"db_password\"] = \"§\"",
    "'password' => '§',",
    "<password>§</password>",
    "- name: DB_PASSWORD\n  value: \"§\"",
    "psql --password § --host db",
    "client_secret: §",
    "SECRET_KEY = b'§'",
    "[db]\npassword = §\n",
    "deploy/app.yml:3:  password: §",
    "**Password:** `§`",
    "ENV DB_PASSWORD §",
    "process.env.JWT_SECRET || '§'",
    "deploy --api-key=§ now",
    "[\"login\", \"--password\", \"§\"]",
    "postgres://app:§@db.internal:5432/app",
    "redis://:§@cache",
    "Server=db;Password=§;Encrypt=true",
    "curl -s -u ada:§ https://host.test",
    "mysql -u root -p§ app",
    "sshpass -p '§' ssh host",
    "CREATE USER app IDENTIFIED BY '§';",
    "ALTER ROLE app WITH PASSWORD '§';",
    "machine host.test login ada password §",
];

/// Lines in which `§` stands for a secret if it is random.
const TOKEN_PLACES: &[&str] = &[
    "const apiKey = \"§\";",
    "aws_secret_access_key = §",
    "MAPS_KEY=§",
    "my API key is § now",
    "https://host.test/map?key=§&zoom=3",
    "headers.set(\"Authorization\", \"Token §\")",
    "os.getenv('DB_PASSWORD', '§')",
    "curl -H 'Authorization: Basic §' host",
    "curl -H \"X-Api-Key: §\" host",
    "send Bearer §.",
    "Cookie: §\n",
    "https://host.test/feed?access_token=§&page=2",
    "https://§@host.test/app.git",
    "//registry.test/:_authToken=§",
    "the password is §, thanks",
];

const ORDINARY: &[&str] = &[
    "const accessTokenRefreshIntervalInMilliseconds = getDefaultAccessTokenRefreshInterval();",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "\"id\": \"3f2b8c1e-7a4d-4e9b-b6c2-0d5e8f1a9c37\", \"key\": \"9fceb02d0ae598e95dc970b74767f193\"",
    "if (apiKey == \"\") return; if (token === 'a1b2c3d4e5f6a7b8') {}",
    "API_TOKEN=<YOUR_TOKEN> GITHUB_TOKEN=$GH_TOKEN PASSWORD=${DB_PASSWORD} SECRET=your-secret-here",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "Authorization: Bearer $TOKEN",
    "headers: { Authorization: `Bearer ${token}` }",
    "    password: String,\n    password: string\n    password: Option<String>,\n    password: new_password\n",
    "password = request.form['password']; self.password = password2.value",
    "\"password\": \"Enter your password\", \"resetPassword\": \"reset-password\", \"password\": \"is too short\"",
    "max_tokens=100000 input_tokens: 1234567890123 TOKEN_LIMIT=2000000",
    "nextPageToken: \"Cg8KDWZpbGUxMjM0NTY3OA9z\"",
    "PWD=/home/ada/app PASSWORD_FILE=/run/secrets/db GOOGLE_CREDENTIALS=./service.json",
    "postgres://user:password@localhost ssh://git@host.test:22/app https://host.test:8080/@scope/name",
    "sk-learn-compatible-estimator-interface task-runner-configuration-file-name npm_config_registry",
    "re_export_everything_from_the_inner_module_here",
    "arn:aws:secretsmanager:eu-west-1:123456789012:secret:app-a1b2c3d4e5f6",
    "    password = candidate\n    fields = (\"password\", \"email\")",
    "imagePullSecret: registry http://localhost:port/users/@me",
    "{file:!0,password:!0,image:!0}",
    "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { strip(\"-----END PRIVATE KEY-----\") }",
    "mkdir -p build && docker run -u 1000:1000 -p8080:80 app",
];
