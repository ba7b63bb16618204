package dev.pghush.core.transport;

import dev.pghush.core.count.Ledger;
import dev.pghush.core.session.SessionContext;

/** What the connections of one event loop work with. */
record Loop(ProxySettings settings, Upstream upstream, Ledger ledger, SessionContext sessions) {}
