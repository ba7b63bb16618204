/** Asks running proxies over their admin ports, for the commands and for a replica that answers for its peers. */
@NullMarked
package dev.pghush.server.fleet;

import org.jspecify.annotations.NullMarked;
