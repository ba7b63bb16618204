/** Runs a proxy inside another program: {@link dev.pghush.core.transport.ProxyServer}, and what it is made from. */
@NullMarked
package dev.pghush.core.transport;

import org.jspecify.annotations.NullMarked;
