// Formgrader says nothing when the server refuses a request.
function refusalIn(response) {
  const ours = (response.getResponseHeader("Content-Type") || "").startsWith("text/plain");
  return ours ? response.responseText : "The server did not do this. See its log, and try again.";
}
