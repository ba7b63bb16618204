/** The rules, and what an embedder needs to apply them. It opens no socket, and takes the time as an argument. */
@NullMarked
package dev.pghush.rules;

import org.jspecify.annotations.NullMarked;
