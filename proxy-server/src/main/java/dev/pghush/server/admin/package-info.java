/** The admin port, with its metrics, probes, page and API, and the client that asks the ports of other proxies. */
@NullMarked
package dev.pghush.server.admin;

import org.jspecify.annotations.NullMarked;
