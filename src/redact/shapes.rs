//! The credentials that providers mark with a prefix.

use std::ops::Range;

use super::text::{byte, run_end, starts_word};
use super::values::{is_masked, looks_random};
use Alphabet::{Alphanumeric, Base64, Dotted, Hex, Path, Upper, UrlSafe};

/// A token is judged by this many bytes, which keeps a run of prefixes linear.
const JUDGED: usize = 128;

#[derive(Clone, Copy)]
pub enum Alphabet {
    Hex,
    /// Capitals and digits.
    Upper,
    Alphanumeric,
    /// Also `-` and `_`.
    UrlSafe,
    /// Also `-`, `_`, `.` and `~`.
    Dotted,
    /// Both kinds of base64, also URL-encoded.
    Base64,
    /// Also `-`, `_`, `/` and `:`.
    Path,
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            UrlSafe => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'),
            Dotted => UrlSafe.has(byte) || matches!(byte, b'.' | b'~'),
            Base64 => UrlSafe.has(byte) || matches!(byte, b'+' | b'/' | b'=' | b'%'),
            Path => UrlSafe.has(byte) || matches!(byte, b'/' | b':'),
        }
    }
}

pub struct Shape {
    pub rule: &'static str,
    /// Divided by spaces; three bytes or more each.
    prefixes: &'static str,
    pub alphabet: Alphabet,
    /// The fewest bytes after the prefix.
    pub min: usize,
    /// The prefix also starts ordinary names, so what follows must look random.
    ambiguous: bool,
}

const fn sure(rule: &'static str, prefixes: &'static str, alphabet: Alphabet, min: usize) -> Shape {
    Shape { rule, prefixes, alphabet, min, ambiguous: false }
}

const fn if_random(rule: &'static str, prefixes: &'static str, alphabet: Alphabet, min: usize) -> Shape {
    Shape { rule, prefixes, alphabet, min, ambiguous: true }
}

pub static SHAPES: &[Shape] = &[
    // Models
    sure("anthropic-key", "sk-ant-", UrlSafe, 20),
    sure("openai-key", "sk-proj- sk-svcacct- sk-admin-", UrlSafe, 20),
    sure("openrouter-key", "sk-or-v1-", Alphanumeric, 32),
    if_random("api-key", "sk- sk_", UrlSafe, 24),
    sure("groq-key", "gsk_", Alphanumeric, 40),
    sure("xai-key", "xai-", Alphanumeric, 40),
    sure("perplexity-key", "pplx-", Alphanumeric, 40),
    sure("cerebras-key", "csk-", Alphanumeric, 40),
    sure("nvidia-key", "nvapi-", UrlSafe, 40),
    if_random("huggingface-token", "hf_ api_org_", Alphanumeric, 30),
    sure("replicate-token", "r8_", Alphanumeric, 35),
    sure("langsmith-key", "lsv2_pt_ lsv2_sk_", UrlSafe, 32),
    sure("pinecone-key", "pcsk_", UrlSafe, 40),
    sure("tavily-key", "tvly-", UrlSafe, 28),
    sure("bedrock-key", "ABSKQmVkcm9ja bedrock-api-key-", Base64, 60),
    // Code hosts and packages
    sure("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", Alphanumeric, 20),
    sure("github-token", "github_pat_", UrlSafe, 36),
    sure("gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent-", Dotted, 20),
    sure("atlassian-token", "ATATT3 ATCTT3", Base64, 60),
    sure("bitbucket-password", "ATBB", Alphanumeric, 28),
    sure("sourcegraph-token", "sgp_", UrlSafe, 40),
    if_random("npm-token", "npm_", Alphanumeric, 36),
    sure("pypi-token", "pypi-AgE", UrlSafe, 50),
    sure("rubygems-key", "rubygems_", Hex, 48),
    if_random("nuget-key", "oy2", Alphanumeric, 43),
    if_random("crates-token", "cio", Alphanumeric, 32),
    sure("clojars-token", "CLOJARS_", Hex, 60),
    sure("docker-token", "dckr_pat_ dckr_oat_", UrlSafe, 24),
    sure("artifactory-token", "AKCp cmVmdGtuOj", Alphanumeric, 50),
    sure("circleci-token", "CCIPAT_ CCIPRJ_", UrlSafe, 40),
    sure("buildkite-token", "bkua_", Alphanumeric, 40),
    sure("sonar-token", "squ_ sqp_ sqa_", Hex, 40),
    // Clouds
    sure("aws-access-key", "AKIA ASIA ABIA", Upper, 16),
    sure("aws-session-token", "IQoJb3JpZ2lu FwoGZXIvYXdz", Base64, 80),
    sure("google-api-key", "AIza", UrlSafe, 35),
    sure("google-client-secret", "GOCSPX-", UrlSafe, 24),
    sure("google-access-token", "ya29.", Dotted, 30),
    if_random("google-refresh-token", "1//0", UrlSafe, 40),
    if_random("url-signature", "&sig= ?sig= X-Amz-Signature= X-Goog-Signature=", Base64, 40),
    sure("alibaba-access-key", "LTAI", Alphanumeric, 16),
    sure("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", Hex, 64),
    sure("heroku-key", "HRKU-", UrlSafe, 36),
    sure("fly-token", "fo1_ fm2_ fm1r_", Base64, 40),
    sure("netlify-token", "nfp_", Alphanumeric, 36),
    if_random("vercel-token", "vcp_ vck_ vercel_blob_rw_", UrlSafe, 24),
    if_random("render-key", "rnd_", Alphanumeric, 24),
    sure("tailscale-key", "tskey-", UrlSafe, 30),
    sure("pulumi-token", "pul-", Hex, 40),
    sure("terraform-token", ".atlasv1.", UrlSafe, 60),
    if_random("vault-token", "hvs. hvb. hvr.", UrlSafe, 24),
    sure("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct.", Dotted, 40),
    sure("1password-token", "ops_eyJ", Base64, 100),
    sure("age-key", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", Upper, 50),
    // Data
    sure("supabase-key", "sb_secret_", UrlSafe, 16),
    sure("supabase-token", "sbp_", UrlSafe, 40),
    sure("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", Dotted, 32),
    if_random("neon-password", "npg_", Alphanumeric, 12),
    sure("databricks-token", "dapi", Hex, 32),
    sure("aiven-password", "AVNS_", UrlSafe, 16),
    // Monitoring
    sure("sentry-token", "sntrys_ sntryu_", Base64, 40),
    sure("grafana-token", "glsa_ glc_eyJ", Base64, 32),
    sure("newrelic-key", "NRAK- NRII-", UrlSafe, 27),
    sure("dynatrace-token", "dt0c01.", Dotted, 80),
    sure("posthog-key", "phx_", Alphanumeric, 40),
    // Payments
    sure("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", Alphanumeric, 16),
    if_random("webhook-secret", "whsec_", Base64, 24),
    sure("square-token", "sq0atp- sq0csp-", UrlSafe, 22),
    sure("shopify-token", "shpat_ shpca_ shppa_ shpss_", Hex, 32),
    sure("braintree-token", "access_token$production$", Alphanumeric, 16),
    // Messages
    if_random("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxd- xoxe- xapp-", Base64, 20),
    if_random("slack-webhook", "hooks.slack.com/services/ hooks.slack.com/triggers/", Path, 30),
    if_random("discord-webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", Path, 60),
    if_random("telegram-token", ":AAE :AAF :AAG :AAH", UrlSafe, 32),
    if_random("sendgrid-key", "SG.", Dotted, 60),
    sure("mailgun-key", "key-", Hex, 32),
    sure("brevo-key", "xkeysib- xsmtpsib-", UrlSafe, 64),
    if_random("resend-key", "re_", UrlSafe, 33),
    // Work tools
    sure("linear-key", "lin_api_ lin_oauth_", Alphanumeric, 40),
    if_random("notion-token", "ntn_ secret_", Alphanumeric, 43),
    sure("figma-token", "figd_", UrlSafe, 40),
    sure("postman-key", "PMAK-", UrlSafe, 59),
    if_random("hubspot-token", "pat-na1- pat-eu1-", UrlSafe, 36),
    sure("mapbox-token", "sk.eyJ", Dotted, 60),
    // A key's first line in base64, as Kubernetes keeps it.
    sure("private-key", "LS0tLS1CRUdJTiBQUklW LS0tLS1CRUdJTiBSU0EgUFJJ LS0tLS1CRUdJTiBFQyBQUklW", Base64, 60),
    sure("private-key", "LS0tLS1CRUdJTiBPUEVOU1NI", Base64, 60),
    sure("jwt", "eyJ", Dotted, 40),
];

impl Shape {
    pub fn prefixes(&self) -> impl Iterator<Item = &'static str> {
        self.prefixes.split(' ')
    }

    /// The token that starts with the prefix at `prefix`.
    pub fn find(&self, text: &[u8], prefix: Range<usize>) -> Option<Range<usize>> {
        if text[prefix.start].is_ascii_alphanumeric() && !starts_word(text, prefix.start) {
            return None;
        }
        let has = |byte| self.alphabet.has(byte);
        let head = &text[prefix.end..run_end(text, prefix.end, JUDGED, has)];
        if head.len() < self.min || is_masked(head) || (self.ambiguous && !looks_random(head)) {
            return None;
        }
        // One of a narrow alphabet that runs on into other letters is the start of something else.
        if head.len() < JUDGED && byte(text, prefix.end + head.len()).is_ascii_alphanumeric() {
            return None;
        }
        if self.rule == "jwt" && !has_claims(text, prefix.end) {
            return None;
        }
        let end = run_end(text, prefix.end, usize::MAX, has);
        let full_stops = text[prefix.end..end].iter().rev().take_while(|&&byte| byte == b'.').count();
        Some(prefix.start..end - full_stops)
    }
}

/// Any JSON in base64 starts as a JSON Web Token does. Only a token has a second part.
fn has_claims(text: &[u8], header: usize) -> bool {
    let end = run_end(text, header, 1024, |byte| UrlSafe.has(byte));
    text[end..].starts_with(b".ey") || text[end..].starts_with(b"..")
}

pub fn is_rule(name: &str) -> bool {
    SHAPES.iter().any(|shape| shape.rule == name)
}
