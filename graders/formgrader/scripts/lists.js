// The server words each score: a grade that is not final is a status, never a number.
[
  "AssignmentUI", "NotebookUI", "SubmissionUI", "SubmittedNotebookUI",
  "StudentUI", "StudentSubmissionUI", "StudentSubmittedNotebookUI",
].filter((name) => window[name]).forEach((name) => {
  const view = window[name].prototype;
  const render = view.render;
  view.render = function () {
    render.call(this);
    for (const [column, shown] of Object.entries(this.model.get("shown") || {})) {
      const cell = this.$el.find(`td.${column}`).text(shown.text).attr("data-order", shown.order);
      if (shown.note) {
        $("<div class='small text-muted'>").css({maxWidth: "26em", margin: "auto"})
          .text(shown.note).appendTo(cell);
      }
    }
    if (this.model.get("standing") === "needs_review") {
      this.$el.find("td.status .label").attr("class", "label label-danger").text("needs review");
    }
  };
});

$(document).ajaxError((_, response, request) => {
  if (request.type === "POST" && response.status !== 400) return; // its button reports it
  $(".modal").modal("hide");
  createModal("refusal-modal", "Error", $("<p>").text(refusalIn(response)));
  // A row shows what was typed even though it was not saved.
  if (request.type === "PUT") $("#refusal-modal").on("hidden.bs.modal", () => location.reload());
});

$(document).on("shown.bs.modal", (event) => {
  $(event.target).find("td:contains('Timezone as UTC offset')").text("Time zone, or UTC offset");
});
