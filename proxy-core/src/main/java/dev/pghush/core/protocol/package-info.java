/** PostgreSQL's v3 protocol, from bytes to meaning and back. Nothing here knows of channels or sessions. */
@NullMarked
package dev.pghush.core.protocol;

import org.jspecify.annotations.NullMarked;
