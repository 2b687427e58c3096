# The alert rules, the dashboard and the compose file, then all their queries on real runs.
source "$(dirname "$0")/../lib.sh"

PATH=$PATH:/usr/sbin
need nats-server nats-server
need prometheus prometheus
need npm npm

promtool check config --lint-fatal config/prometheus/prometheus.yml
promtool test rules config/prometheus/alerts.test.yml

# This builds the binary too, and it is the build that nats.sh makes.
cargo test --locked --all-features "${optimised[@]}" --test nats --no-run
export NINEGRID=$target/debug/ninegrid

cd tests/monitoring/stack
npm ci --ignore-scripts --no-audit --no-fund
node --test --test-reporter=spec ./*.test.js
