/**
 * Sockets on Netty's event loops, without channels or pipelines: a loop reads into one buffer and writes straight from
 * it. Nothing here knows PostgreSQL's protocol, and it is no API.
 */
@NullMarked
package dev.pghush.core.internal.socket;

import org.jspecify.annotations.NullMarked;
