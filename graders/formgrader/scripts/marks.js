// formgrade.js waits for MathJax before it turns its shortcuts on. The formulas are MathML already.
window.MathJax = {Hub: {Startup: {signal: {Interest: (listener) => setTimeout(listener, 0, "End")}}}};

function showStanding(student) {
  const path = [assignment_id, student].map(encodeURIComponent).join("/");
  Backbone.sync("read", new Backbone.Model(), {url: `${base_url}/api/submission/${path}`})
    .done(({shown: {score}}) => {
      $("#standing").text(score.note ? `${score.text} (${score.note})` : score.text);
    });
}

$(() => {
  // A number field drops the comma of 0,5. The server reads the text, and refuses what is no mark.
  $("input.score, input.extra-credit").attr({type: "text", inputmode: "decimal"});
  $("<span id='standing'>").css("margin-left", "2em").insertAfter(".panel-title > span:first");
});

// The answer to one save must not wipe what is being typed in the next field.
$(document).on("input change focusout", "input", (event) => {
  $(event.target).toggleClass("typing", event.type === "input");
});
const renderGrade = GradeUI.prototype.render;
GradeUI.prototype.render = function () {
  const [$score, $extra_credit] = [this.$score.not(".typing"), this.$extra_credit.not(".typing")];
  renderGrade.call(Object.assign(Object.create(this), {$score, $extra_credit}));
};

GradeUI.prototype.save = function () {
  const typed = {manual_score: this.$score.val(), extra_credit: this.$extra_credit.val()};
  this.model.save(typed, {wait: true});
};

for (const view of [GradeUI.prototype, CommentUI.prototype]) {
  const initialize = view.initialize;
  view.initialize = function () {
    initialize.call(this);
    const refusal = $("<div class='alert alert-danger' role='alert'>").css("margin", 0);
    this.listenTo(this.model, "error", (_, response) => {
      this.$glyph.hide();
      $(document).off("finished_saving"); // or the next save would leave the page
      refusal.text(refusalIn(response)).insertAfter(this.$el.find(".panel-heading"));
    });
    this.listenTo(this.model, "sync", () => {
      refusal.detach();
      if (this.$score) this.render(); // 0,5 over 0.5 is no change to the model
      showStanding(this.model.get("student"));
    });
    if (this.model.collection.first() === this.model) showStanding(this.model.get("student"));
  };
}

window.addEventListener("beforeunload", (event) => {
  if ($(".nbgrader_cell > .alert-danger").length) event.preventDefault();
});

// A click on Next is also what saves a mark: the page stays until it is known to be accepted.
$(document).on("click", "nav a[href^='/']:not([target])", (event) => {
  if (!$.active) return;
  event.preventDefault();
  const address = event.currentTarget.href;
  $(document).one("ajaxStop", () => location.assign(address));
});
