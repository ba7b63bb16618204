/** What a session asks about each notice, and what it is told. Nothing here knows of sockets. */
@NullMarked
package dev.pghush.core.policy;

import org.jspecify.annotations.NullMarked;
