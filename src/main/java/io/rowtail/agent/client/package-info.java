/** Reads an agent's subscription as a change stream, with the JDK's HTTP client. Start at {@code AgentClient}. */
@NullMarked
package io.rowtail.agent.client;

import org.jspecify.annotations.NullMarked;
