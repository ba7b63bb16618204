/**
 * A connection's life: accepting, the handshakes, connecting, relaying and ending. A {@code ProxyRuntime} has routes, a
 * {@code Route} has connections, and a connection that has become a session has a {@code Relay}. This is no API.
 */
@NullMarked
package dev.pghush.core.internal.transport;

import org.jspecify.annotations.NullMarked;
